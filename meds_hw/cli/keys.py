"""The key that a command is given, the set that it is of, and a seed for that set."""

from argparse import Namespace
from typing import NamedTuple

from meds_hw.cli.connect import require_port
from meds_hw.cli.core import chosen_set, custom_sets, listed_sets, stated_scheme
from meds_hw.cli.files import Files
from meds_hw.host.keys import SeveralSetsError, set_of_key, sets_fitting
from meds_hw.params import known_sets, require_operation
from meds_hw.protocol import Feature, PacketField, feature_names
from meds_hw.schemes.description import SchemeSet


class ChosenKey(NamedTuple):
    params: SchemeSet
    data: bytes | None
    """None for a resident key."""


def chosen_key(args: Namespace, files: Files, kind: PacketField, operation: Feature) -> ChosenKey:
    """The key that the options of `options.add_key` name."""
    if args.resident is None:
        return ChosenKey(*read_key(args, files, args.key, kind, operation))
    params = chosen_set(args)
    assert params is not None
    require_operation(params, operation)
    require_port(args, "--resident")
    return ChosenKey(params, None)


def read_key(
    args: Namespace, files: Files, path: str, kind: PacketField, operation: Feature = Feature.KEYGEN
) -> tuple[SchemeSet, bytes]:
    """A key's set and its bytes. Any scheme has the default `operation`.

    Without `--set`, its length must fit one set alone. Sets that the user listed go first. A
    preset's do not, since a key of a set that it lacks would pass for one of a set that it has.
    """
    params, scheme = chosen_set(args), stated_scheme(args)
    if scheme:
        require_operation(params or scheme.sets[0], operation)
    name, key = files.read_small(path, kind)
    sets = (*custom_sets(args), *(scheme.known_sets if scheme else known_sets()))
    if params is None:
        sets = sets_fitting(key, kind, listed_sets(args), operation) or sets
    try:
        return set_of_key(key, kind, sets, params=params, operation=operation), key
    except SeveralSetsError as error:
        raise ValueError(f"{name} is {error}, with --set") from None
    except ValueError as error:
        raise ValueError(f"{name} is {error}") from None


def insecure_seed(args: Namespace, params: SchemeSet, operation: Feature) -> bytes | None:
    seed, size = args.insecure_seed, params.seed_bytes(operation, raw=True)
    if seed is not None and len(seed) != size:
        raise ValueError(
            f"--insecure-seed has {2 * len(seed)} hex digits, and a seed for {params.name}'s"
            f" {feature_names(operation)} is exactly {2 * size} hex digits"
        )
    return seed

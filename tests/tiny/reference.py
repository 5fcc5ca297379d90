"""What NIST's generator would write for the tiny schemes, apart from the product's KAT code.

`python -m tests.tiny.reference` pins its digests again.
"""

import json
import re
from hashlib import sha256
from importlib import import_module
from importlib.resources import files
from pathlib import Path

from meds_hw.host.kat.drbg import SEED_BYTES, Drbg
from meds_hw.protocol import Feature, SchemeKind
from tests.tiny import kem, signature

RECORDS = 100
ANSWERS = ("pk", "sk", "sm", "ct", "ss")


def records(params):
    """The lines of each record, by their names."""
    model, requests = import_module(params.scheme.model), Drbg(bytes(range(SEED_BYTES)))
    for count in range(RECORDS):
        record = {"count": count, "seed": requests.draw(SEED_BYTES)}
        source = Drbg(record["seed"])
        pk, sk = model.keygen(params, _draw(source, params, Feature.KEYGEN))
        if params.scheme.kind is SchemeKind.KEM:
            ct, ss = model.encapsulate(params, pk, _draw(source, params, Feature.ENCAPSULATE))
            yield record | {"pk": pk, "sk": sk, "ct": ct, "ss": ss}
        else:
            msg = requests.draw(33 * (count + 1))
            sm = msg + model.sign(params, sk, msg, _draw(source, params, Feature.SIGN))
            request = record | {"mlen": len(msg), "msg": msg}
            yield request | {"pk": pk, "sk": sk, "smlen": len(sm), "sm": sm}


def _draw(source, params, operation):
    return b"".join(map(source.draw, params.seed_draws(operation)))


def rsp_file(params):
    lines = [f"# {params.kat_title}", ""]
    for record in records(params):
        for name, value in record.items():
            lines.append(f"{name} = {value.hex().upper() if isinstance(value, bytes) else value}")
        lines.append("")
    return "\n".join(lines) + "\n"


def digests(scheme):
    def answer(record):
        return {name: sha256(record[name]).hexdigest() for name in ANSWERS if name in record}

    sets = {
        params.name: {
            "file_sha256": sha256(rsp_file(params).encode()).hexdigest(),
            "records": [answer(record) for record in records(params)],
        }
        for params in scheme.known_sets
    }
    return {"source": "Computed by the scheme's model.", "sets": sets}


def _as_text(pinned):
    """JSON with a line for each record."""
    return (
        re.sub(r'(\{"pk"|"file_sha256")', r"\n\1", json.dumps(pinned)).replace(" \n", "\n") + "\n"
    )


def pinned_file(scheme):
    return Path(str(files(scheme.set_class.package) / "digests.json"))


if __name__ == "__main__":
    for scheme in (kem.SCHEME, signature.SCHEME):
        pinned_file(scheme).write_text(_as_text(digests(scheme)))

"""Following routes as nextpnr writes them, on a grid where each box is its own tile."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.boards.timing.routes import Route, linear_fit

# As on nextpnr's grid, y grows downwards, and the columns are not evenly spaced.
BOXES = {f"X{3 * x + x % 2}Y{199 - y}": (x, y) for x in range(200) for y in range(200)}
TILES = {place: tile for tile, place in BOXES.items()}
SOURCE, OUT = "X301Y99/SLICE_X0Y0.AQ", "LOGIC_OUTS0"
# A wire's first and last name, where it leads, and its delay.
WIRES = [
    ("NL1BEG1", "NL1END1", (0, 1), 154),
    ("EL1BEG_N3", "EL1END3", (1, -1), 154),
    ("SE2BEG2", "SE2END2", (1, -1), 192),
    ("WW2BEG3", "WW2END_N0_3", (-2, 1), 192),
    ("EE4BEG0", "EE4END0", (4, 0), 327),
    ("NW6BEG0", "NW6END_S0_0", (-2, 3), 248),
    ("SS6BEG1", "SS6END1", (0, -6), 248),
    ("LV0", "LV9", (0, 9), 400),
    ("LH12", "LH0", (12, 0), 400),
]


def routing(branches):
    """Each branch is a list of (tile, wire driven, wire tapped). The oldest stands last."""
    switches = [switch for branch in reversed(branches) for switch in branch]
    items = [f"X0Y0/unknown{k};{'/'.join(switch)};1" for k, switch in enumerate(switches)]
    return ";".join([*items, f"{SOURCE};;1"])


def leaving():
    return [("X301Y99", "CLBLM_M_AQ", "SLICE_X0Y0.AQ"), (TILES[100, 100], OUT, "CLBLM_M_AQ")]


def into_lut(place, tapped, site):
    """The last switches of a branch, and the bel that they lead to."""
    tile = TILES[place]
    switches = [(tile, "IMUX4", tapped), (site, "CLBLM_M_B3", "CLBLM_IMUX4")]
    return [*switches, (site, "SLICE_X0Y0.B3", "CLBLM_M_B3")], f"{site}/SLICE_X0Y0.B6LUT"


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 99), st.lists(st.sampled_from(WIRES), max_size=3))))
def test_every_sink_of_a_tree_gets_the_sum_of_its_wires(plan):
    taps, branches, expected = [((100, 100), OUT, 234)], [], {}
    used = set()
    for index, (fork, wires) in enumerate(plan[:3]):
        branch = [] if branches else leaving()
        place, tapped, time = taps[fork % len(taps)]
        for begin, end, (across, up), delay in wires:
            ahead = place[0] + across, place[1] + up
            if (ahead, end) in used or any(end == name for _, name in used if name[0] == "L"):
                break  # A wire carries a signal once.
            branch.append((TILES[place], begin, tapped))
            place, tapped, time = ahead, end, time + delay
            used.add((place, end))
            taps.append((place, tapped, time))
        last, bel = into_lut(place, tapped, f"X{900 + index}Y0")
        branches.append(branch + last)
        expected[bel] = time + 272
    route = Route(routing(branches), BOXES)
    assert {bel: route.delay_to(bel, "A5") for bel in expected} == expected


def test_a_fork_takes_the_wire_that_ends_there_and_not_its_neighbour():
    first = [(TILES[100, 100], "NN2BEG1", OUT), (TILES[100, 102], "NN2BEG1", "NN2END1")]
    far, _ = into_lut((100, 104), "NN2END1", "X900Y0")
    near, bel = into_lut((100, 102), "NN2END1", "X901Y0")
    assert Route(routing([leaving() + first + far, near]), BOXES).delay_to(bel, "A1") == 698


def test_a_way_through_a_lut_costs_that_lut_and_its_site():
    through = [(TILES[100, 100], "IMUX4", OUT), ("X301Y99", "CLBLM_M_B3", "CLBLM_IMUX4")]
    through += [("X301Y99", "CLBLM_M_B", "CLBLM_M_B3"), ("X301Y99", "CLBLM_OUTS9", "CLBLM_M_B")]
    last, bel = into_lut((100, 100), "LOGIC_OUTS9", "X900Y0")
    route = Route(routing([leaving() + through + last]), BOXES)
    assert route.delay_to(bel, "A1") == 234 + 272 + (124 + 234) + 272


def test_each_pin_of_a_slice_has_its_own_time():
    direct = [("X301Y99", "SLICE_X0Y0.AFFMUX_OUT", "SLICE_X0Y0.AQ")]
    around = [(TILES[100, 100], "CTRL0", OUT), ("X301Y99", "SLICE_X0Y0.SR", "CLBLM_M_SR")]
    around += [("X301Y99", "SLICE_X0Y0.SRUSEDMUX_OUT", "SLICE_X0Y0.SR")]
    route = Route(routing([direct, leaving() + around]), BOXES)
    times = [route.delay_to("X301Y99/SLICE_X0Y0.AFF", pin) for pin in ("D", "SR", "CE")]
    assert times == [0, 234 + 91, 234 + 91]


@pytest.mark.parametrize("tapped", ["SS2END1", "BRAM_CASCINTOP_ADDRARDADDRU4"])
def test_a_route_that_cannot_be_followed_gets_no_time(tapped):
    """A wire that turned back at the edge of the die, and an address passed on by a block RAM."""
    first, followed = into_lut((100, 102), "NN2END1", "X900Y0")
    lost, bel = into_lut((100, 101), tapped, "X901Y0")
    trunk = [*leaving(), (TILES[100, 100], "NN2BEG1", OUT), *first]
    route = Route(routing([trunk, lost]), BOXES)
    assert (route.delay_to(followed, "A1"), route.delay_to(bel, "A1")) == (698, None)
    assert Route("", BOXES).delay_to(bel, "A1") is None
    assert linear_fit(1000) == 1250 + 190 + 3 * 270

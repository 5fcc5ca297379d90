"""Where the gateware is to keep each node of the model's tree."""

from meds_hw.gateware.cross.tree import root_place
from meds_hw.model.cross.tree import ROOT, shape_of


def place_of_each_node(params):
    shape, t = shape_of(params), params.t
    place = {ROOT: root_place(params)}
    for node, children in shape.children.items():
        split = shape.rounds[children[1 % len(children)]][0]
        if params.trees:
            first = split - 1 if split % 2 else 2 * (t - 1) - split
        else:
            first = t if node == ROOT else shape.rounds[node][0]
        place |= {child: first + index for index, child in enumerate(children)}
    return place

"""What must hold of the answers about any model."""

import json

import msgspec

from opscope.bundle import page_types


def strict(answer, type):
    """Check that an answer is strict JSON of its declared type."""
    assert msgspec.json.decode(json.dumps(answer, allow_nan=False), type=type) == answer


def walk(children):
    """Every node and scope in the graph JSON's `children`."""
    found = list(children)
    for item in found:
        found += item.get("children", ())
    return found


def open_all(projection, root, limit=200):
    """The views of a root and of what is in it, calls too, by id; and each box's parent."""
    opened, parents = {}, {}
    todo = [root]
    for id in todo:
        if len(opened) == limit:
            break
        (opened[id],) = projection.scopes([id])
        for box in opened[id]["boxes"]:
            assert box["id"] not in parents
            parents[box["id"]] = id
            if box["openable"]:
                todo.append(box["id"])
    return opened, parents


def check_borders(opened, parents):
    """An edge at a scope's border goes on at the other side, under the same key."""
    for id, view in opened.items():
        strict(view, page_types.ScopeView)
        assert all(edge["targets"] or edge["leaves"] for edge in view["edges"])
        if id not in parents:
            continue
        outside = opened[parents[id]]
        at = [box["id"] for box in outside["boxes"]].index(id)
        arriving = {edge["tensor"]["key"] for edge in outside["edges"] if at in edge["targets"]}
        departing = {edge["tensor"]["key"] for edge in outside["edges"] if edge["source"] == at}
        entering = {edge["tensor"]["key"] for edge in view["edges"] if edge["source"] is None}
        leaving = {edge["tensor"]["key"] for edge in view["edges"] if edge["leaves"]}
        if outside["boxes"][at]["kind"] == "scope":
            assert (entering, leaving) == (arriving, departing), id
        else:  # a called graph need not use every operand
            assert entering <= arriving and leaving <= departing, id


def check_every_question(projection, sample, limit=200):
    """`sample` picks which of a list of things to ask about."""
    overview = projection.overview()
    strict(overview, page_types.Overview)
    root = overview["graphs"][0]["id"]
    opened, parents = open_all(projection, root, limit)
    check_borders(opened, parents)

    boxes = [box for view in opened.values() for box in view["boxes"]]
    for box in sample(boxes):
        details = projection.details(box["id"])
        strict(details, page_types.Details)
        assert (details["box"], details["drawn_as"], details["hidden_by"]) == (box, box["id"], None)
        assert [link["id"] for link in details["ancestors"]] == _around(box["id"], parents)
        for operand in sample(details["inputs"] + details["outputs"]):
            assert projection.tensor(operand["tensor"]["key"])["tensor"] == operand["tensor"]
            for end in sample(operand["ends"]):
                assert projection.details(end["id"])["box"]["name"] == end["name"]
        for row in box.get("rows", ()):
            assert projection.details(row["id"])["drawn_as"] != row["id"]
    for edge in sample([edge for view in opened.values() for edge in view["edges"]]):
        strict(answer := projection.tensor(edge["tensor"]["key"]), page_types.TensorDetails)
        assert answer["tensor"] == edge["tensor"]

    shown = [view["id"] for view in overview["scopes"]]
    for box in sample([box for view in overview["scopes"] for box in view["boxes"]])[:3]:
        for direction in ("up", "down", "between"):
            strict(marks := projection.mark_trace(box["id"], direction, box["id"], shown), page_types.Marks)
            assert box["id"] in dict(marks["counts"])
    for query in ("a", "op:*", "dtype:float", "shape:...", "attr:*=1", "scope:a", "* > *"):
        strict(result := projection.search(query), page_types.SearchResult)
        assert projection.mark_search(query, False, shown)["total"] == result["total"]
        for hit in sample(result["hits"])[:3]:
            assert projection.details(hit["link"]["id"])["box"]["name"] == hit["link"]["name"]


def _around(id, parents):
    chain = []
    while id := parents.get(id):
        chain.insert(0, id)
    return chain

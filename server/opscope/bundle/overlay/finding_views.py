"""A finding as the page lists it."""

from opscope.bundle.page_types import FindingView
from opscope.ir import Finding, Model, node_id

_MAX_NAME = 200


def finding_view(model: Model, finding: Finding) -> FindingView:
    view = FindingView(code=finding.code, severity=finding.severity, message=finding.message, node=None)
    if finding.node is not None:
        node = model.nodes[finding.node]
        view["node"], view["name"] = node_id(node), (node.name or node.op)[-_MAX_NAME:]
    return view

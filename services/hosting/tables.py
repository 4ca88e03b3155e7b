"""The tables of a fusion, with those of the hosts that it carries."""

from services.artifact import Artifact, Tables, prefixed, require, within
from services.fusion import tables
from services.fusion.settings import Binding
from services.hosting.hosts import HOST_KINDS
from services.models.archive import from_tensors


def compile_tables(artifact: Artifact) -> Tables:
    header, arrays = tables.compile_tables(artifact)
    hosts, compiled = {}, {}
    for source, number in artifact.details.get("hosts", {}).items():
        require(source in header["sources"], "a hosted source is not among its sources")
        kind, _, subject = Binding.model_validate(artifact.settings["hosted"][source]).target
        if (kind, number) not in compiled:
            host = from_tensors(within(f"host{number}", artifact.arrays))
            compiled[kind, number] = HOST_KINDS[kind].compile(host)
            arrays |= prefixed(f"host{number}", compiled[kind, number].arrays)
        hosts[source] = kind, subject, number, compiled[kind, number].header
    require(len({number for _, number in compiled}) == len(compiled), "a host is of two kinds")
    return Tables(header | {"hosts": hosts}, arrays)

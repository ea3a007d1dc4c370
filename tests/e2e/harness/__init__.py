"""What the end-to-end tests drive: real afd processes, and real swarms from scripts/swarm-lab."""

# flake8: noqa: F401
from harness.afd import Afd, InFolder
from harness.lab import Lab, forwarded_from_node_1
from harness.processes import (
    BUILD,
    ROOT,
    Process,
    clean_environment,
    free_port,
    make_certificates,
    run,
    until,
)
from harness.rest import Events, UnixConnection, exchange
from harness.specs import IDLE, IMAGE, job, on_node, service

"""The pages of a master."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...actors.cluster_state import ClusterState
from ...rpc.credential import Credential
from .listener import Listener

if TYPE_CHECKING:
    from .views import Site


class MasterUi(Listener):
    """`snapshot` is called from other threads. The credential is for fetching workers' logs."""

    def __init__(
        self,
        snapshot: Callable[[], ClusterState],
        credential: Credential,
        host: str,
        port: int,
        certificate: str | None = None,
    ) -> None:
        def make_site() -> "Site":
            from .master_site import master_site

            return master_site(snapshot, credential)

        super().__init__(make_site, host, port, certificate=certificate)

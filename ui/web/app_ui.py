"""The pages of a running application."""

from typing import TYPE_CHECKING

from ...configs import table
from ...configs.settings import Settings
from .listener import Listener

if TYPE_CHECKING:
    from ..model import Source
    from .views import Site


class AppUi(Listener):
    """Listens on `spark.ui.port`, or on the next port that is free."""

    def __init__(self, source: "Source", settings: Settings) -> None:
        def make_site() -> "Site":
            from .app_site import live_site

            return live_site(source)

        super().__init__(
            make_site,
            settings[table.UI_HOST],
            settings[table.UI_PORT],
            retries=settings[table.PORT_MAX_RETRIES],
            certificate=settings.get(table.UI_CERTIFICATE),
        )

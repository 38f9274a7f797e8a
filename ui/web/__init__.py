"""The web pages and their JSON. `app_ui`, `master_ui` and `listener` import no web library."""

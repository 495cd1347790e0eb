"""Self-contained HTML pages."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from .._outcomes import amount, figure
from . import plots, text


def render_page(template: str, **values: Any) -> str:
    """Fill one of the templates, which all extend `base.html`, escaping all text."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.globals.update(figure=figure, amount=amount, text=text, plots=plots)
    return environment.get_template(template).render(**values)

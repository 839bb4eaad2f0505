"""The route table that every host serves."""

from dataclasses import dataclass

from ..errors import Eli5Error


@dataclass(frozen=True)
class Route:
    is_streamed: bool = False
    has_request: bool = False  # the body is an `AskBody`, and the host must supply its context
    forced_action: str | None = None  # replaces the body's `action`
    is_model_setup: bool = False  # reveals or changes the model's configuration


ROUTES: frozendict[str, Route] = frozendict(
    ask=Route(is_streamed=True, has_request=True),
    look=Route(has_request=True),
    snapshot=Route(has_request=True, forced_action="ask"),
    check=Route(has_request=True, forced_action="ask"),
    merge=Route(),
    health=Route(is_model_setup=True),
    setup=Route(is_model_setup=True),
    models=Route(is_model_setup=True),
    test=Route(is_model_setup=True),
    choose=Route(is_model_setup=True),
    download=Route(is_streamed=True, is_model_setup=True),
)


def get_route(name: str) -> Route:
    if name not in ROUTES:
        raise Eli5Error(404, f"There is no route {name[:80]!r}.")
    return ROUTES[name]

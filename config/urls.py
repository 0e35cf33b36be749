from django.urls import include, path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularSwaggerView

from config.access.api import PlayerTokens
from config.http import openapi
from config.monitoring import health, metrics
from leaderboard.api import urls as leaderboard
from scores.api import urls as scores
from seasons.api import urls as seasons

urlpatterns = [
    path("v1/", include(leaderboard.public + seasons.public)),
    path(
        "internal/v1/", include(leaderboard.player_actions + scores.internal + leaderboard.internal + seasons.internal)
    ),
    path("internal/v1/player-tokens", PlayerTokens.as_view({"post": "create"})),
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("metrics", metrics.view),
    path("openapi.json", openapi.view, name="schema"),
    path("docs/", SpectacularSwaggerView.as_view(url_name="schema"), name="docs"),
    path("boards/", include("leaderboard.pages.urls")),
    path("admin/", include("config.admin.urls")),
    path("", RedirectView.as_view(pattern_name="boards")),
]

handler404 = "config.http.errors.not_found"
handler500 = "config.http.errors.server_error"

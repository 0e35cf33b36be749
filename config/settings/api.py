"""REST framework and the OpenAPI schema."""

INTRODUCTION = """\
Results in, exact versioned ranks out. Players see the [public boards](/boards/), and staff use the [admin](/admin/).

### First steps

Each request below is the first of its section. Open it, press **Try it out**, and **Execute** its example as it is.

1. Make a key with `rankbook create_key docs --scope operate --scope write --scope read`. Press **Authorize**, and
   paste it. This browser keeps the key until you press **Logout** there.
2. Under *seasons*, **Create a season** makes the public season `s1`.
3. Under *results*, **Record a result** gives the player `mia` a score in it.
4. Under *boards*, **A player's rank** shows her in first place. A result takes a second or two to show.

### Every route

Send a key as `Authorization: Bearer KEY`. A public season can be read without one. Errors are RFC 9457 problems with a
stable `code`. A paged reply has `next_cursor`: send it back as `cursor`.
"""

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["config.access.authentication.BearerKey"],
    "DEFAULT_PERMISSION_CLASSES": ["config.access.authentication.HasScope"],
    "DEFAULT_PARSER_CLASSES": ["config.http.codec.Parser"],
    "DEFAULT_RENDERER_CLASSES": ["config.http.codec.Renderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "config.http.codec.AlwaysJson",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "seasons.api.schema.Schema",
    "EXCEPTION_HANDLER": "config.http.errors.handle",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Rankbook",
    "DESCRIPTION": INTRODUCTION,
    "TAGS": [
        {"name": "seasons", "description": "Seasons, and series that make one for each period."},
        {"name": "results", "description": "What match servers send."},
        {"name": "boards", "description": "Ranks. Every reply comes from one published version."},
        {"name": "players", "description": "Names, avatars and regions."},
        {"name": "finals", "description": "A closed season's standings, in revisions that never change."},
        {"name": "corrections", "description": "Revoking results, bans, and late results."},
        {"name": "audit", "description": "What the ledger holds."},
    ],
    "SWAGGER_UI_SETTINGS": {
        "deepLinking": True,
        "validatorUrl": None,
        "defaultModelsExpandDepth": 0,
        "persistAuthorization": True,
    },
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SORT_OPERATION_PARAMETERS": False,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "POSTPROCESSING_HOOKS": ["seasons.api.schema.add_components", "seasons.api.schema.lead_with_first_steps"],
}

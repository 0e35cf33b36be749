"""REST framework and the OpenAPI schema."""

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
    "DESCRIPTION": (
        "Results in, exact versioned ranks out.\n\n"
        "Make a key with `rankbook create_key NAME --scope read --scope write`, and send it as "
        "`Authorization: Bearer KEY`. A public season can be read without one. Errors are RFC 9457 problems with a "
        "stable `code`. A paged reply has `next_cursor`: send it back as `cursor`."
    ),
    "TAGS": [
        {"name": "boards", "description": "Ranks. Every reply comes from one published version."},
        {"name": "results", "description": "What match servers send."},
        {"name": "seasons", "description": "Seasons, and series that make one for each period."},
        {"name": "players", "description": "Names, avatars and regions."},
        {"name": "finals", "description": "A closed season's standings, in revisions that never change."},
        {"name": "corrections", "description": "Revoking results, bans, and late results."},
        {"name": "audit", "description": "What the ledger holds."},
    ],
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None, "defaultModelsExpandDepth": 0},
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SORT_OPERATION_PARAMETERS": False,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "POSTPROCESSING_HOOKS": ["seasons.api.schema.add_components"],
}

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
    "DESCRIPTION": "Results in, exact versioned ranks out. Send `Authorization: Bearer KEY`.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "POSTPROCESSING_HOOKS": ["seasons.api.schema.add_components"],
}

"""The web page and the HTTP API. `voxtally.web.app.create_app` makes the ASGI application."""

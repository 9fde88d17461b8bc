"""The treereel app: `panel serve serve.py`."""

from explainer.app.main import App

App().servable(title="treereel")

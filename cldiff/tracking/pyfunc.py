"""The model that `mlflow.pyfunc.load_model` gives. MLflow stores this file in place of a pickle."""

from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext


class Enlarger(PythonModel):
    _skip_type_hint_validation = True

    def load_context(self, context: PythonModelContext) -> None:
        from cldiff import Upscaler

        self.upscaler = Upscaler.load(context.artifacts["weights"], scale=context.model_config["scale"])

    def predict(self, context: PythonModelContext, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        return self.upscaler(model_input, **(params or {}))


set_model(Enlarger())

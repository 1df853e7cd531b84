"""`cldiff serve`."""

from typing import Annotated

import typer


def serve(
    prefect_port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 4200,
    mlflow_port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 5000,
) -> None:
    """Start the Prefect server, the scheduled retraining and the MLflow UI of this workspace."""
    from cldiff.config import load
    from cldiff.tracking import experiment
    from cldiff.workspace.services import serving

    config = load()
    config.schedule.check()
    with serving(prefect_port, mlflow_port) as served:
        scores = experiment.scores_page(served.mlflow_url, config)
        typer.echo(f"Prefect  {served.prefect_url}")
        typer.echo(f"MLflow   {scores}")
        typer.echo(f"Schedule {served.schedule}")
        typer.echo("Retrain now with `prefect deployment run retrain/scheduled`. Ctrl-C stops everything.")
        served.services.wait()

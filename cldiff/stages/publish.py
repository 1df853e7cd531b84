from cldiff.stages import begin


def publish() -> None:
    """Put into MLflow whatever it lacks of the models and scores, and choose the champions."""
    config = begin()
    from cldiff.tracking.publish import publish

    print(*publish(config), sep="\n")

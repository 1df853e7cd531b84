"""What the pipeline writes to MLflow. All of it can be published again from DVC's outputs."""

from cldiff import registry

registry.configure()

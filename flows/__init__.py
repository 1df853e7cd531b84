"""The Prefect flows. They read their stages from DVC's graph and run each through DVC."""

import atexit
import gc

from cldiff.workspace.services import configure_prefect

# Importing Prefect makes millions of lasting objects. Searching them for garbage is a third of each process's start.
gc.set_threshold(200_000)
atexit.register(gc.freeze)
configure_prefect()

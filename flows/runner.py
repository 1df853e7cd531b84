"""A process that runs DVC for a flow, one request a line. Starting DVC for every stage would add a second to each.

DVC documents no Python interface to its pipelines. All use of the undocumented one is in this file.
"""

import json
import sys
import time
from typing import Any

import networkx
from dvc.cli import main as dvc
from dvc.exceptions import DvcException
from dvc.lock import LockError
from dvc.repo import Repo, lock_repo
from dvc.stage.cache import RunCacheNotFoundError

from flows.dvc_process import ANSWER


class Runner:
    def __init__(self, repo: Repo) -> None:
        self._repo, self._edges = repo, repo.index.graph  # from a stage to those that it depends on
        self._stages = {stage.addressing: stage for stage in networkx.dfs_postorder_nodes(self._edges)}

    def answer(self, command: str, *arguments: str) -> Any:
        """None if the command failed. Any that is not known here goes to DVC's command line."""
        match command:
            case "dag":
                return {
                    name: {"meta": stage.meta or {}, "upstream": [other.addressing for other in self._edges[stage]]}
                    for name, stage in self._stages.items()
                }
            case "repro":
                return self._reproduce(self._stages[arguments[-1]], force="--force" in arguments)
            case "status":
                with lock_repo(self._repo):
                    return self._stages[arguments[0]].changed()
            case "restore":
                return self._restore(arguments[0])
        return None if dvc(["--wait-for-lock", command, *arguments]) else True

    def _reproduce(self, stage: Any, force: bool) -> bool:
        """`dvc repro --single-item`, which waits while another DVC command uses the stage's files."""
        told = False
        while True:
            try:
                with lock_repo(self._repo), self._repo.scm_context(quiet=True):
                    if not stage.reproduce(force=force):
                        return False
                    stage.dump(update_pipeline=False)
                    return True
            except LockError as error:
                if not told:
                    print(f"Waiting for another DVC command: {error}")
                told = True
                time.sleep(1)

    def _restore(self, name: str) -> bool:
        """Fetch the outputs that any machine has made from the same inputs, if one has."""
        with lock_repo(self._repo):
            self._repo.stage_cache.pull(None)
            try:
                # A stage read afresh: a search of the run cache leaves its stage believing that it is up to date.
                self._repo.stage_cache.restore(self._repo.stage.get_target(name), pull=True)
            except RunCacheNotFoundError:
                return False
        return True


def main() -> None:
    try:
        runner = Runner(Repo(_wait_for_lock=True))
    except DvcException as error:
        sys.exit(f"DVC cannot read this workspace: {error}")
    for line in sys.stdin:
        try:
            answer = runner.answer(*json.loads(line))
        except (DvcException, OSError) as error:
            print(f"ERROR: {error}")
            answer = None
        print(f"\n{ANSWER}{json.dumps(answer)}")


if __name__ == "__main__":
    main()

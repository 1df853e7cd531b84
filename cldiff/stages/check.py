from cldiff import locks
from cldiff.stages import begin
from cldiff.workspace import inputs


def check() -> None:
    """Check the settings and the files that they name, and record the state of those files and of the code."""
    locks.refuse_during_flow()
    plan = inputs.Plan.remembered()
    if not plan or not inputs.is_recorded(plan):
        plan = _checked_plan()
    inputs.count_retries(plan)


def _checked_plan() -> inputs.Plan:
    """Loads the settings' libraries, and maybe torch, which an unchanged run has no time for."""
    from cldiff.evaluation.scoring.check import check as check_evaluation
    from cldiff.workspace import git

    inputs.Plan.forget()
    config = begin()
    config.schedule.check()
    plan = inputs.plan(config)
    inputs.drop_unused(config)
    inputs.check(plan)
    git.ignore(plan.scans())
    inputs.record(plan)
    check_evaluation(config.evaluate, config.checkpoints, config.scales)
    plan.remember()
    return plan

"""Label, track and cancel jobs, and look at tasks, barrier stages and shipped files from the inside."""
import os
import shutil
import threading
import time
from pathlib import Path

from pyspark import BarrierTaskContext, SparkConf, SparkContext, SparkFiles, TaskContext


def show(label, action):
    """Print the result, or the builtin classes of the error that the driver raises."""
    try:
        result = action()
    except Exception as error:
        kinds = [c.__name__ for c in type(error).__mro__[:-3] if c.__module__ == "builtins"]
        result = "raises " + " ".join(kinds)
    print(f"{label}:", result)


def attempt(label, action):
    """Print the result, or only that it failed: the class of the error is not part of the contract."""
    try:
        result = action()
    except Exception:
        result = "failed"
    print(f"{label}:", result)


def in_task(function):
    return sc.parallelize([0], 1).map(lambda x: function(TaskContext.get())).collect()[0]


def wait_for(condition):
    deadline = time.time() + 60
    while not condition() and time.time() < deadline:
        time.sleep(0.05)


def cancelled(label, prepare, cancel):
    started = Path(label).absolute()

    def run():
        prepare()
        attempt(label, lambda: in_task(lambda t: started.touch() or time.sleep(20)))

    thread = threading.Thread(target=run)
    thread.start()
    wait_for(lambda: started.exists() and tracker.getActiveStageIds())
    print(f"{label}, active:", len(tracker.getActiveJobsIds()), len(tracker.getActiveStageIds()))
    cancel()
    thread.join()
    wait_for(lambda: not tracker.getActiveJobsIds() and not tracker.getActiveStageIds())


def gather(index, rows):
    context = BarrierTaskContext.get()
    context.barrier()
    yield index, context.partitionId(), context.allGather(str(sum(rows))), context.allGather()
    yield len(context.getTaskInfos()), type(context.getTaskInfos()[0].address).__name__, TaskContext.get() is context


sc = SparkContext(conf=SparkConf().setAppName("jobs").set("spark.stage.maxConsecutiveAttempts", "1"))
tracker = sc.statusTracker()
nums = sc.parallelize(range(6), 2)
KEYS = ["spark.jobGroup.id", "spark.job.description", "spark.job.interruptOnCancel"]

print("task:", in_task(lambda t: (t.partitionId(), t.attemptNumber(), t.cpus(), t.resources())))
print("task property not set:", in_task(lambda t: t.getLocalProperty("x")))
print("task cpuAmount:", in_task(lambda t: t.cpuAmount()))
ids = nums.mapPartitions(lambda rows: [(TaskContext.get().stageId(), TaskContext.get().taskAttemptId())]).collect()
print("one stage, two attempts:", ids[0][0] == ids[1][0], ids[0][1] != ids[1][1])
print("partitionId under union:", (nums + nums.map(lambda x: TaskContext.get().partitionId())).collect()[6:])
attempt("context in a task", lambda: in_task(lambda t: SparkContext.getOrCreate().appName))

print("no group:", [sc.getLocalProperty(k) for k in KEYS])
sc.setJobGroup("nightly", "the nightly run")
print("group:", [sc.getLocalProperty(k) for k in KEYS], in_task(lambda t: [t.getLocalProperty(k) for k in KEYS]))
sc.setJobDescription("renamed")
sc.setInterruptOnCancel(True)
print("changed:", [sc.getLocalProperty(k) for k in KEYS])
sc.setLocalProperty("colour", "red")
thread = threading.Thread(target=lambda: print("in another thread:", sc.getLocalProperty("colour")))
thread.start()
thread.join()
sc.setLocalProperty("colour", None)
print("removed:", sc.getLocalProperty("colour"))
attempt("property that is not text", lambda: sc.setLocalProperty("colour", 5))

for group, action in [("good", nums.distinct(3).count), ("bad", lambda: in_task(lambda t: 1 / 0))]:
    sc.setJobGroup(group, "tracked")
    attempt(f"{group} job", action)
    wait_for(lambda: tracker.getJobIdsForGroup(group) and not tracker.getActiveJobsIds())
    (job_id,) = tracker.getJobIdsForGroup(group)
    job = tracker.getJobInfo(job_id)
    print(f"{group} job info:", type(job).__name__, job._fields, job.jobId == job_id, job.status, len(job.stageIds))
    stages = [tracker.getStageInfo(i) for i in sorted(job.stageIds)]
    print(f"{group} stages:", [(s.numTasks, s.numCompletedTasks, s.currentAttemptId) for s in stages])
print("stage info:", type(stages[0]).__name__, stages[0]._fields)
print("unknown:", tracker.getJobInfo(9999), tracker.getStageInfo(9999), list(tracker.getJobIdsForGroup("none")))
print("jobs without a group:", len(tracker.getJobIdsForGroup()) > 0)
print("idle:", list(tracker.getActiveJobsIds()), list(tracker.getActiveStageIds()))
print("executor info:", type(tracker.getExecutorInfos()[0]).__name__, tracker.getExecutorInfos()[0]._fields)

print("no tags:", sc.getJobTags())
for tag in ("a", "b", "a"):
    sc.addJobTag(tag)
print("tags:", sorted(sc.getJobTags()), sc.removeJobTag("a"), sc.removeJobTag("zz"), sc.getJobTags())
print("cleared:", sc.clearJobTags(), sc.getJobTags())
for tag in ("", "a,b", None):
    attempt(f"tag {tag!r}", lambda: sc.addJobTag(tag))
print("nothing to cancel:", sc.cancelJobGroup("none"), sc.cancelJobsWithTag("none"))
cancelled("cancel group", lambda: sc.setJobGroup("slow", "sleeps", True), lambda: sc.cancelJobGroup("slow"))
cancelled("cancel tag", lambda: sc.addJobTag("slow"), lambda: sc.cancelJobsWithTag("slow"))
cancelled("cancel all", lambda: None, sc.cancelAllJobs)
sc.setJobGroup("slow", "a cancelled group can be used again")
print("after cancelling:", nums.sum())

print("barrier:", type(nums.barrier()).__name__, nums.barrier().rdd is nums)
print("barrier gather:", nums.barrier().mapPartitionsWithIndex(gather).collect())
staged = nums.barrier().mapPartitions(lambda rows: [sum(rows)])
print("barrier then shuffle:", sorted(staged.map(lambda x: x + 1).distinct().collect()))
attempt("barrier then take", lambda: staged.take(1))
attempt("barrier then coalesce", lambda: staged.coalesce(1).collect())
attempt("barrier context in a plain task", lambda: in_task(lambda t: BarrierTaskContext.get().partitionId()))
show("barrier context on the driver", BarrierTaskContext.get)
wrong = nums.barrier().mapPartitions(lambda rows: BarrierTaskContext.get().allGather(1))
attempt("allGather of a number", wrong.count)

Path("tree/sub").mkdir(parents=True)
Path("tree/sub/leaf.txt").write_text("leaf")
Path("note.txt").write_text("note")
print("no files:", sc.listFiles, sc.listArchives)
sc.addFile("note.txt")
sc.addFile("note.txt")
attempt("add a folder", lambda: sc.addFile("tree"))
attempt("add a missing file", lambda: sc.addFile("missing.txt"))
sc.addArchive(shutil.make_archive("packed", "zip", "tree"))
sc.addArchive(shutil.make_archive("packed", "gztar", "tree") + "#alias")
for name in ("note.txt", "packed.zip/sub/leaf.txt", "alias/sub/leaf.txt"):
    attempt(f"driver reads {name}", lambda: Path(SparkFiles.get(name)).read_text())
    attempt(f"task reads {name}", lambda: in_task(lambda t: Path(SparkFiles.get(name)).read_text()))
print("listFiles:", sorted(os.path.basename(p) for p in sc.listFiles))
print("listArchives:", sorted(os.path.basename(p) for p in sc.listArchives))
print("file never added:", SparkFiles.get("zz") == os.path.join(SparkFiles.getRootDirectory(), "zz"))
sc.stop()

sc = SparkContext("local[2]", "folders")  # Spark ships a local folder only under a local master
sc.addFile("tree", recursive=True)
print("driver reads a folder:", Path(SparkFiles.get("tree/sub/leaf.txt")).read_text())
print("task reads a folder:", in_task(lambda t: Path(SparkFiles.get("tree"), "sub/leaf.txt").read_text()))
print("listFiles with a folder:", [os.path.basename(p.rstrip("/")) for p in sc.listFiles])
sc.stop()

"""Build resource profiles and attach them to RDDs."""
from pyspark import SparkContext
from pyspark.resource import ExecutorResourceRequests, ResourceProfileBuilder, TaskResourceRequests


def show(label, action):
    """Print the result, or the builtin classes of the error that the driver raises."""
    try:
        result = action()
    except Exception as error:
        kinds = [c.__name__ for c in type(error).__mro__[:-3] if c.__module__ == "builtins"]
        result = "raises " + " ".join(kinds)
    print(f"{label}:", result)


def amounts(requests):
    return sorted((name, request.resourceName, request.amount) for name, request in requests.items())


sc = SparkContext("local-cluster[2,1,1024]", "resources")  # Spark refuses withResources under a local master
tasks = TaskResourceRequests().cpus(1)
print("task requests:", amounts(tasks.requests))
print("custom task request:", amounts(TaskResourceRequests().resource("gpu", 0.5).requests))
executors = ExecutorResourceRequests().cores(2).memory("1g").memoryOverhead("512m").pysparkMemory("2g")
print("executor requests:", amounts(executors.offheapMemory("64m").requests))
gpu = ExecutorResourceRequests().resource("gpu", 2, "find.sh", "vendor").requests["gpu"]
print("custom executor request:", gpu.resourceName, gpu.amount, gpu.discoveryScript, gpu.vendor)

builder = ResourceProfileBuilder().require(tasks).require(executors)
print("builder:", amounts(builder.taskResources), sorted(builder.executorResources))
builder.clearExecutorResourceRequests()
profile = builder.build
print("profile:", type(profile).__name__, type(profile.id).__name__, amounts(profile.taskResources))
builder.clearTaskResourceRequests()
print("cleared:", builder.taskResources, builder.executorResources)

rdd = sc.parallelize(range(4), 2).map(str)
print("no profile:", rdd.getResourceProfile(), rdd.has_resource_profile)
print("withResources:", rdd.withResources(profile) is rdd, rdd.has_resource_profile)
attached = rdd.getResourceProfile()
print("profile of the RDD:", amounts(attached.taskResources), attached.id == profile.id)
print("profile of a child:", rdd.map(len).getResourceProfile())
print("result:", rdd.collect())
show("not a profile", lambda: sc.range(1).withResources("big"))
sc.stop()

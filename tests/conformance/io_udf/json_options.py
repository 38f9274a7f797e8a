"""Read awkward JSON files, and write some, with each option."""
import glob
import gzip

from pyspark.sql import SparkSession

spark = SparkSession.builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
count = 0


def read(data, schema=None, suffix="", columns="*", **options):
    global count
    count += 1
    path = f"in{count}.json{suffix}"
    with open(path, "wb") as file:
        file.write(data if isinstance(data, bytes) else data.encode())
    try:
        df = spark.read.options(**options).json(path, schema).select(columns)
        print(count, df.schema.simpleString(), [[str(value) for value in row] for row in df.collect()], df.count())
    except Exception as error:
        print(count, "malformed" if "MALFORMED_RECORD" in str(error) else error.getCondition() if hasattr(error, "getCondition") else "error")


mixed = '{"a": 1.50, "b": [1, {"c": 2e0}]}\n{"a": {"x": [ 1 ]}, "b": []}\n{"a": true}\n{"a": "s"}\n'
read(mixed)
read(mixed, encoding="UTF-8")
read('[{"a": {"x": 1.50}}, {"a": 1}]', multiLine=True)
read('[{"a":1},{"a":2}]\n[]\n{"a":3}\n{}\n  \n')
odd = '{"a":1}\n12\nnull\n[1]\n"x"\n[{"a":2},null]\n[[{"a":3}]]\n[{"a":4},{"a":"x"}]\n{"a":5} x\n{"a":"y","b":6}\n'
read(odd, mode="PERMISSIVE")
for mode in ("PERMISSIVE", "DROPMALFORMED", "FAILFAST"):
    read(odd, "a INT, b INT, bad STRING", mode=mode, columnNameOfCorruptRecord="bad")
read('{"a":1}\n{"a":\n', mode="FAILFAST")
read('{"a":1}\n{"a":\n', mode="DROPMALFORMED")
read('{"a":1}\nnull\n', mode="PERMISSIVE")
read('{"a":""}\n{"a":1,"b":""}\n')
read('{"a":1,"b":{},"c":[{}],"d":[[]],"e":{"f":null}}\n')
read('{"a":1,"b":{},"c":[{}],"d":[[]],"e":{"f":null},"g":""}\n', dropFieldIfAllNull=True)
read('{"a":9223372036854775808,"b":1,"c":1e400}\n{"a":1,"b":2.5,"d":' + "9" * 39 + "}\n")
read('{"a":1.50,"b":1}\n{"a":100.1,"b":0.25}\n', prefersDecimal=True)
read('{"a":1.50,"b":[true,1e2],"c":{"d":-1}}\n', primitivesAsString=True)
times = '{"a":"2021-03-04T05:06:07+01:00","b":"2021-03-04","c":"04/03/2021 05"}\n'
read(times, inferTimestamp=True)
read(times, inferTimestamp=True, timestampFormat="dd/MM/yyyy HH", timeZone="Asia/Tokyo")
read('{"a":1}|{"a":\n2}|', lineSep="|")
read('{"a":1}\r{"a":2}\r\n{"a":3}')
read('\ufeff{"a":1}\n')
read('\ufeff{"a":1}\n', multiLine=True)
read('{"a":"é"}\n{"a":"b"}\n'.encode("utf-16-le"), encoding="UTF-16LE", lineSep="\n")
read('{"a":\n"é"}'.encode("utf-16"), encoding="UTF-16", multiLine=True)
read(gzip.compress(b'{"a":1}\n'), suffix=".gz")
read('{"a":1}\n{"a":2}\n', multiLine=True, mode="PERMISSIVE")
read('[{"a":1},\n{"a":"x"}]', "a INT, _corrupt_record STRING", multiLine=True)
read('[{"a":1},\n{"a":"x"}]', "a INT", multiLine=True, mode="DROPMALFORMED")
read("")
read("", "a INT", multiLine=True)
read("{}\n{}\n")
read('{"a":1,"A":2}\n')
read('{"s":{"a":1,"A":2}}\n')
read('{"A":1}\n', "a INT NOT NULL")
read('{"a":1}\n', "a INT, _corrupt_record INT")
read('{"a":1}\n', "a MAP<INT,INT>")
read('{"a":1,"_corrupt_record":"x"}\n')
read('{"a":1,"b":"x"}\n{"a":2,"b":3}\n', "a INT, b INT", columns="a", mode="DROPMALFORMED")
read('{"a":1.0}\n[1]\n3\n', singleVariantColumn="v")
read('{"a":{"b":1.0}}\n', "a VARIANT")
read('{"a":1,"":2,"é":3,"Z":4,"b.c":5}\n')
lines = spark.sparkContext.parallelize(['{"a": {"b": 1.50}}', '{"a":\n"x"}', "", "oops", {"a": "dict"}])
print(spark.read.json(lines).collect())

df = spark.sql("""SELECT 'é' AS s, TIMESTAMP '2021-03-04 05:06:07.5' AS t, CAST(NULL AS INT) AS n, array(1) AS a""")
for n, options in enumerate([{}, {"lineSep": "|"}, {"encoding": "ISO-8859-1"}, {"encoding": "UTF-16LE"}, {"timeZone": "Asia/Tokyo"}, {"pretty": True}, {"multiLine": True}]):
    df.union(df).coalesce(1).write.options(**options).json(f"out{n}")
    print(options, [open(path, "rb").read() for path in glob.glob(f"out{n}/part-*.json")])
spark.sql("SELECT NULL AS a, 1 AS b").write.json("void")
print(spark.read.text("void").collect())
df.limit(0).write.json("none")
print([open(path).read() for path in glob.glob("none/part-*.json")])
print(spark.sql("SELECT TIMESTAMP '2021-03-04 05:06:07.123456' AS t").toJSON().collect())
v = spark.sql("""SELECT parse_json('{"a":[1,2.5,"x"]}') AS v, parse_json('"s"') AS s""")
v.show()
v.printSchema()
value = v.first().v
print(value, value.toPython(), value.toJson())
print(spark.createDataFrame([(value,)], "v VARIANT").selectExpr("v:a[1]").first()[0])

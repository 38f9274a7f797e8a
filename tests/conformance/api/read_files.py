"""Read text and binary files: splits, line ends, compression, folders, globs and URIs."""
import bz2
import gzip
import os
from pathlib import Path

from pyspark import SparkContext


def attempt(label, action):
    """Print the result, or only that it failed: the class of the error is not part of the contract."""
    try:
        result = action()
    except Exception:
        result = "failed"
    print(f"{label}:", result)


def write(name, data):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data)
    return name


def parts(name, *args, **kwargs):
    return sc.textFile(name, *args, **kwargs).glom().collect()


def lines(name):
    return sorted(sc.textFile(name).collect())


def named(rdd):
    return sorted((os.path.basename(name), body) for name, body in rdd.collect())


sc = SparkContext(appName="read")
write("ten.txt", b"".join(b"line%d\n" % i for i in range(10)))
for n in (None, 0, 1, 2, 3, 4, 7):
    print(f"ten lines, minPartitions {n}:", [len(p) for p in parts("ten.txt", n)])
print("more splits than bytes:", parts(write("tiny.txt", b"a\nb\n"), 6))
print("remainder split:", parts(write("seven.txt", b"a\nb\nc\nd"), 2))
print("line across splits:", parts(write("long.txt", b"x" * 20 + b"\ny\n"), 4))
print("CRLF across splits:", parts(write("crlf.txt", b"a\r\nb\r\nc\r\n"), 4))
print("CR across splits:", parts(write("cr.txt", b"a\rb\rc\rd\r"), 4))
print("letters across splits:", parts(write("wide.txt", "日本\n語é\n".encode()), 4))
print("mixed line ends:", parts(write("mixed.txt", b"a\nb\r\nc\rd\n\re\r\r\n\nf"), 1))
print("not line ends:", ascii(parts(write("odd.txt", "a\x0bb\x0cc\x1cd\x85e\u2028f\0g \t\n".encode()), 1)))
print("only newlines:", parts(write("blank.txt", b"\n\n")))
print("empty file:", parts(write("empty.txt", b""), 3))
write("bom.txt", "\ufeffa\n\ufeffb\n".encode())
print("BOM:", ascii(parts("bom.txt", 1)), parts("bom.txt", 1, use_unicode=False))
print("BOM alone:", ascii(parts(write("onlybom.txt", "\ufeff".encode()), 1)))
print("bytes:", parts("wide.txt", 1, use_unicode=False))
print("gz:", parts(write("a.txt.gz", gzip.compress(b"g1\r\ng2\n")), 3))
print("gz members:", parts(write("two.gz", gzip.compress(b"g1\n") + gzip.compress(b"g2\n"))))
print("gz BOM:", ascii(parts(write("bom.gz", gzip.compress("\ufeffa\n".encode())))))
print("bz2:", sc.textFile(write("a.txt.bz2", bz2.compress(b"b1\nb2\n")), 3).collect())
print("bz2 in one split:", parts("a.txt.bz2", 1))
attempt("gz that is plain text", lambda: parts(write("fake.gz", b"plain text, not compressed\n")))
attempt("gz cut short", lambda: parts(write("cut.gz", gzip.compress(b"0123456789\n" * 99)[:-12])))

for name in ["d/a1.txt", "d/a2.txt", "d/b1.log", "d/_skip", "d/.skip", "n/top.txt", "n/sub/in.txt", "h/x", "h/_tmp/y",
             "s p/a b.txt", "pct/a%20b.txt"]:
    write(name, os.path.basename(name).encode() + b"\n")
os.mkdir("void")
for pattern in ["d", "d/", "./d/../d", "d/*", "d/*.txt", "d/?1.*", "d/[ab]1*", "d/[^a]*", "d/[!a]*", "d/{a1,b1}.*",
                "{d,h}", "d/a1.txt,d/b1.log", "d/a1.txt,d/a1.txt", "d/{a1,a2}.txt,h", "d/_skip", "d/*.none",
                "d/a1.txt,missing", "n", "n/*", "n/*/*", "n/**", "h", "s p/a b.txt", "pct/a%20b.txt", "void", "void/*",
                "missing", ""]:
    attempt(f"path {pattern!r}", lambda: lines(pattern))
print("empty folder partitions:", sc.textFile("void").getNumPartitions())
write("sized/big", b"123456789\n" * 10)
write("sized/small", b"1\n")
write("sized/none", b"")
print("folder splits:", [sc.textFile("sized", n).getNumPartitions() for n in (1, 2, 4)])
print("listed order:", sc.textFile("d/b1.log,d/a2.txt,d/a1.txt").collect())
here = os.getcwd()
for prefix in ("", "file:", "file://"):
    print(f"absolute after {prefix!r}:", lines(f"{prefix}{here}/d/a*"))
attempt("unknown scheme", lambda: lines("nosuch:///d"))
late = sc.textFile("late")
write("late/1", b"one\n")
print("listed at first use:", late.collect())
write("late/2", b"two\n")
print("listed only once:", late.collect())

print("whole:", named(sc.wholeTextFiles("d")))
print("whole key:", [k.replace(here, "<cwd>") for k in sc.wholeTextFiles("s p").keys().collect()])
print("whole keeps line ends and BOM:", ascii(named(sc.wholeTextFiles("crlf.txt,bom.txt"))))
print("whole bytes:", sc.wholeTextFiles("wide.txt", use_unicode=False).values().collect())
print("whole compressed:", named(sc.wholeTextFiles("a.txt.*")))
print("whole partitions:", [sc.wholeTextFiles("d", n).getNumPartitions() for n in (None, 1, 2, 3, 9)])
for path in ("empty.txt", "n/*", "void", "missing"):
    attempt(f"whole {path}", lambda: named(sc.wholeTextFiles(path)))
    attempt(f"binary {path}", lambda: named(sc.binaryFiles(path)))
print("binary stays compressed:", sc.binaryFiles("two.gz").values().first() == Path("two.gz").read_bytes())
print("binary key:", [k.replace(here, "<cwd>") for k in sc.binaryFiles("s p").keys().collect()])
print("binary partitions:", [sc.binaryFiles("d", n).getNumPartitions() for n in (None, 1, 3)])
print("records:", sc.binaryRecords(write("rec.bin", b"aabbcc"), 2).glom().collect())
attempt("records with a remainder", lambda: sc.binaryRecords("rec.bin", 4).collect())
attempt("records of length zero", lambda: sc.binaryRecords("rec.bin", 0).collect())
attempt("records of an empty file", lambda: sc.binaryRecords("empty.txt", 2).collect())
sc.stop()

"""A PySpark job that fails unless its result is right, its bytes went over RDMA, and the UI says so."""

import urllib.request

from pyspark import SparkContext

ROWS = 100_000

with SparkContext() as spark:
    reports = spark._jvm.io.rdmashuffle.demo.ExecutorReport
    # A barrier stage, so it also waits for both executors.
    reports.collect(spark._jsc, 2)
    sums = spark.range(ROWS, numSlices=4).map(lambda row: (row % 1000, row)).groupByKey().mapValues(sum)
    assert sums.collectAsMap() == {key: sum(range(key, ROWS, 1000)) for key in range(1000)}

    executors = reports.collect(spark._jsc, 2)
    rdma_bytes, tcp_bytes = (reports.sum(executors, name) for name in ("rdmaBytesRead", "tcpBytesRead"))
    print(f"PySpark {spark.version}: {rdma_bytes} bytes over RDMA, {tcp_bytes} over TCP")
    assert rdma_bytes > 0 and tcp_bytes == 0
    with urllib.request.urlopen(spark.uiWebUrl + "/rdma/") as tab:
        assert "sim0" in tab.read().decode()

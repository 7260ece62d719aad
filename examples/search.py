"""Stores some images on a server, and lists those nearest to the first.

Usage: search.py HOST:PORT IMAGE...

It needs Weft's stubs on PYTHONPATH:

    pip install grpcio-tools
    python -m grpc_tools.protoc -I proto --python_out=. --grpc_python_out=. proto/weft/v1/*.proto
"""

import sys
from pathlib import Path

import grpc
from weft.v1 import collections_pb2, items_pb2, search_pb2, service_pb2_grpc


def main(address: str, *paths: str) -> None:
    weft = service_pb2_grpc.WeftServiceStub(grpc.insecure_channel(address))
    try:
        weft.CreateCollection(collections_pb2.CreateCollectionRequest(name="example"))
    except grpc.RpcError as error:
        if error.code() != grpc.StatusCode.ALREADY_EXISTS:
            raise

    requests = (
        items_pb2.IngestRequest(
            collection="example", item={"id": path, "image": {"data": Path(path).read_bytes()}}
        )
        for path in paths
    )
    for answer in weft.Ingest(requests):
        if answer.HasField("error"):
            print(answer.error.message, file=sys.stderr)

    found = weft.Search(search_pb2.SearchRequest(collection="example", query={"id": paths[0]}))
    for hit in found.hits:
        print(f"{hit.divergence:g} {hit.id}")


if __name__ == "__main__":
    main(*sys.argv[1:])

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from tests.servers import local_server
from texsim_client import FailedPrecondition
from texsim_server.settings import Settings


def test_the_server_is_healthy_once_warm(server, client):
    states = health_pb2.HealthCheckResponse
    with grpc.insecure_channel(server.address) as channel:
        check = health_pb2_grpc.HealthStub(channel).Check
        assert check(health_pb2.HealthCheckRequest()).status == states.NOT_SERVING
        assert not client.is_healthy()
        server.warm()
        assert check(health_pb2.HealthCheckRequest()).status == states.SERVING
        assert client.is_healthy()


def test_reflection_lists_the_services(server):
    with grpc.insecure_channel(server.address) as channel:
        services = ProtoReflectionDescriptorDatabase(channel).get_services()
    assert {"texsim.v1.Textures", "texsim.v1.Quality", "grpc.health.v1.Health"} <= set(services)


def test_the_default_address_is_loopback():
    assert Settings().listen == "127.0.0.1:50051"


def test_a_port_in_use_is_named_and_the_data_folder_released(server, tmp_path):
    with pytest.raises(FailedPrecondition, match="port in use"):
        local_server(tmp_path, listen=server.address)
    local_server(tmp_path).close()

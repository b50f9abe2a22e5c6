"""The service's own routes give what the command line gives."""

import base64
import json

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from websockets.sync.client import connect

import isoquality as iq
from isoquality.output.assessment.pictures import png
from isoquality.synthetic import Eye
from isoquality.synthetic.lenses import Lens
from tests.eyes import GOOD, NARROW, encoded, json_rows, rendered, save, two_eyes


def text(content):
    return base64.b64encode(content).decode()


def test_rows_are_those_of_the_command_line(server, cli, tmp_path):
    record = tmp_path / "eyes.xml"
    iq.pack_to_file(
        record, {"left": encoded(NARROW)}, iq.Packing("cbeff-xml"), {"right": "missing"}
    )
    for path in (save(tmp_path / "eye.png"), record):
        expected = json_rows(cli("assess", path, "--format", "jsonl", "--policy", "visible").out)
        query = {"name": str(path), "policy": "visible"}
        assert (
            server.client.post("/v1/assess", content=path.read_bytes(), params=query).json()
            == expected
        )


def test_a_patterned_lens_is_rejected(server):
    (row,) = server.client.post("/v1/assess", content=encoded(Eye(lens=Lens("grid", 1)))).json()
    assert row["detections"]["patterned_lens"]["present"]
    assert row["reasons"][0]["advice"] == "Remove your patterned contact lenses"


def test_a_bare_frame_of_both_eyes_with_overlays(server):
    query = {"raw": "1280x480", "both_eyes": True, "mirrored": True, "overlay": True}
    rows = server.client.post("/v1/assess", content=two_eyes().tobytes(), params=query).json()
    assert {row["eye"]: row["iris"]["x"] < 640 for row in rows} == {"left": True, "right": False}
    assert iq.load_image(base64.b64decode(rows[0]["overlay"])).rgb.shape == (480, 1280, 3)


@pytest.mark.parametrize(
    ("body", "query", "cause"),
    [
        (b"", {}, "empty"),
        (encoded()[:3000], {}, "truncated"),
        (b"1234", {"raw": "3x3"}, "4 bytes are not 3×3"),
        (encoded(), {"polcy": "visible"}, "'polcy'"),
        (encoded(), {"bit_depth": 99}, "'bit_depth'"),
    ],
    ids=range(5),
)
def test_bad_input_is_422_with_its_cause(server, body, query, cause):
    reply = server.client.post("/v1/assess", content=body, params=query)
    assert reply.status_code == 422 and cause in reply.json()["error"]


def test_no_file_is_read_on_a_requests_word(server, tmp_path):
    image, policy = save(tmp_path / "eye.png"), tmp_path / "mine.toml"
    policy.write_text('extends = "enrolment"')
    replies = [
        server.client.post("/v1/assess", content=str(image), params={"name": str(image)}),
        server.client.post("/v1/assess", content=encoded(), params={"policy": str(policy)}),
        server.client.post(
            "/v1/records/pack", json={"format": "json", "images": {"left": str(image)}}
        ),
    ]
    assert [reply.status_code for reply in replies] == [422] * 3
    assert "unknown policy" in replies[1].json()["error"]


def test_pack_check_and_convert(server):
    request = {"format": "iso19794-6-2011", "kind": "cropped", "images": {"left": text(encoded())}}
    packed = server.client.post("/v1/records/pack", json=request).json()
    record = base64.b64decode(packed["record"])
    assert (
        record == iq.pack({"left": encoded()}, iq.Packing("iso19794-6-2011", kind="cropped")).data
    )
    assert (packed["check"]["verdict"], packed["check"]["level"]) == ("pass", 3)
    assert (
        server.client.post("/v1/records/check", content=record + b"x").json()["verdict"] == "fail"
    )
    assert server.client.post("/v1/records/check", content=encoded()).status_code == 422
    converted = server.client.post("/v1/records/convert?to=cbeff-xml", content=record).json()
    assert iq.read_record(base64.b64decode(converted["record"])).format == "cbeff-xml"


def test_pack_refuses_by_a_policy_unless_waived(server):
    request = {"format": "json", "policy": "enrolment", "images": {"left": text(encoded(NARROW))}}
    refused = server.client.post("/v1/records/pack", json=request)
    codes = [reason["code"] for reason in refused.json()["result"]["reasons"]]
    assert refused.status_code == 422 and "usable_iris_area" in codes
    assert (
        server.client.post("/v1/records/pack", json=request | {"waive": codes}).status_code == 200
    )


def test_an_enrolment_over_a_websocket(server):
    with connect(server.address.replace("http", "ws") + "/v1/enrol", proxy=None) as socket:

        def ask(message):
            socket.send(message if isinstance(message, bytes) else json.dumps(message))
            return json.loads(socket.recv(120))

        assert ask({"command": "start", "seconds": None, "enough": 3})["type"] == "ok"
        assert ask(b"no image")["type"] == "error"
        assert {ask(png(two_eyes(seed=seed)))["type"] for seed in range(4)} == {"frame"}
        reply = ask({"command": "record", "format": "iso19794-6-2011"})
    record = iq.read_record(base64.b64decode(reply["record"]))
    assert [item.eye for item in record.representations] == ["left", "right"]


def test_health_readiness_and_metrics(server):
    server.client.post("/v1/assess?raw=640x480", content=rendered(GOOD).pixels.tobytes())
    server.client.get("/private-name")
    assert [server.client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    metrics = server.client.get("/metrics").text
    assert 'isoquality_requests_total{route="/v1/assess",status="200"}' in metrics
    assert 'isoquality_decisions_total{decision="accept"}' in metrics
    assert "private-name" not in metrics


def test_generated_requests_get_no_server_error(server):
    api = schemathesis.openapi.from_dict(server.client.get("/openapi.json").json())
    api.validate()
    operations = [found.ok() for found in api.get_all_operations()]
    assert {"/v1/assess", "/biosdk-service/match"} <= {each.path for each in operations}
    for operation in operations:

        @settings(max_examples=10, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy())
        def send(case):
            assert case.call(base_url=server.address).status_code < 500

        send()

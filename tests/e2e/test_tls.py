"""afd's own authority, the operator's certificate, and where plain HTTP ends."""

import shutil
import socket
import ssl
from pathlib import Path

import pytest

from harness import BUILD, make_certificates, run, until

CURL = ("curl", "--silent", "--show-error", "--noproxy", "*")


def handshake(afd, authority, name="localhost"):
    """afd's certificate, verified strictly against this authority alone."""
    context = ssl.create_default_context(cadata=authority)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    with socket.create_connection(("127.0.0.1", afd.port)) as plain:
        with context.wrap_socket(plain, server_hostname=name) as secured:
            return secured.getpeercert()


def test_clients_verify_afd_against_its_own_authority(il, tmp_path):
    authority, url = tmp_path / "ca.pem", f"https://127.0.0.1:{il.port}"
    authority.write_text(il.ctl("ca").stdout)
    assert "PRIVATE" not in authority.read_text()
    assert run(*CURL, "--cacert", authority, "--user", f":{il.token}", f"{url}/Trips/keys") == "[]"
    assert "Trips" in il.ctl("topic", "list", AF_URL=url, AF_CA_FILE=str(authority)).stdout
    client = ("openssl", "s_client", "-connect", f"127.0.0.1:{il.port}", "-CAfile", authority)
    run(*client, "-verify_return_error", "-x509_strict", "-verify_ip", "127.0.0.1")
    run(*client, "-tls1_1", "-cipher", "ALL:@SECLEVEL=0", code=1)

    strangers = make_certificates(tmp_path / "strangers", "127.0.0.1") / "ca.pem"
    run(*CURL, "--cacert", strangers, f"{url}/healthz", code=60)
    assert "AF_CA_FILE" in il.ctl("topic", "list", code=4, AF_URL=url, AF_CA_FILE=str(strangers)).stderr


def test_the_authority_outlasts_a_restart_and_names_can_be_added(il):
    authority = il.ctl("ca").stdout
    with pytest.raises(ssl.SSLCertVerificationError, match="mismatch"):
        handshake(il, authority, "il.example")
    il.kill()
    il.arguments += ("--tls-name", "il.example", "--tls-name", "192.0.2.7")
    assert il.start().ctl("ca").stdout == authority
    for name in ("il.example", "192.0.2.7", "localhost"):
        handshake(il, authority, name)


def test_afctl_checks_the_name(il):
    il.stop()
    il.host = "127.0.0.2"
    trust = {"AF_CA_FILE": str(il.folder / "ca.pem")}
    il.start().ctl("topic", "list", AF_URL=f"https://127.0.0.2:{il.port}", **trust)
    il.stop()
    other = make_certificates(il.folder.parent / "other", "127.0.0.1")
    il.arguments += ("--tls-cert", other / "cert.pem", "--tls-key", other / "key.pem")
    il.start().ctl("topic", "list", code=4, AF_CA_FILE=str(other / "ca.pem"))


def test_an_authority_near_its_end_is_renewed_and_old_copies_still_verify(il):
    il.stop()
    file, key = il.folder / "ca.pem", il.folder / "ca.key"
    key_before = key.read_bytes()
    old = run("openssl", "x509", "-in", file, "-key", key, "-days", "30")
    file.write_text(old)
    renewed = il.start().ctl("ca").stdout
    assert renewed == file.read_text() != old and key.read_bytes() == key_before
    run("openssl", "x509", "-noout", "-checkend", str(5 * 365 * 86400), stdin=renewed)
    for authority in (old, renewed):
        handshake(il, authority)


@pytest.mark.embedded
def test_a_damaged_key_is_not_replaced(il):
    il.stop()
    (il.folder / "ca.key").write_text("nonsense")
    assert "ca.key" in run(*il.command(), code=1)
    assert (il.folder / "ca.key").read_text() == "nonsense"


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
def test_off_loopback_there_is_only_tls(make_afd, lab, host):
    afd = make_afd("--docker-host", lab.host, LAB=lab.environment["LAB"])
    afd.host = host
    afd.start(lab.command("in", 1))
    curl = ("in", 2, *CURL, "--user", f":{afd.token}", "--write-out", " %{http_code}")
    target = f"10.77.0.1:{afd.port}/AFDesiredStates/keys"
    assert lab.run(*curl, "--cacert", afd.folder / "ca.pem", f"https://{target}") == "[] 200"
    assert lab.run(*curl, f"http://{target}").endswith('Use https."} 400')


@pytest.mark.embedded
def test_the_operators_certificate_is_served(make_afd, tmp_path):
    ours = make_certificates(tmp_path / "ours", "127.0.0.1")
    authority, chain = ours / "ca.pem", tmp_path / "chain.pem"
    chain.write_text((ours / "cert.pem").read_text() + authority.read_text())
    for files in (("--tls-cert", chain), ("--tls-cert", ours / "cert.pem", "--tls-ca", authority)):
        afd = make_afd("--no-reconcile", "--tls-key", ours / "key.pem", *files).start()
        assert afd.ctl("ca", AF_CA_FILE=str(authority)).stdout == authority.read_text()
        afd.ctl("topic", "list", code=4)
        assert not (afd.folder / "ca.key").exists()


@pytest.mark.embedded
def test_the_operators_certificate_is_read_again_after_an_hour_unless_its_key_does_not_fit(
    make_afd, tmp_path
):
    old, new = (make_certificates(tmp_path / name, "127.0.0.1") for name in ("old", "new"))
    (faketime,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    offset = tmp_path / "offset"
    offset.write_text("+00m")

    def start_and_replace(*files):
        folder = shutil.copytree(old, tmp_path / "+".join(files))
        afd = make_afd(
            *("--no-reconcile", "--tls-cert", folder / "cert.pem", "--tls-key", folder / "key.pem"),
            LD_PRELOAD=str(faketime),
            FAKETIME_TIMESTAMP_FILE=str(offset),
            FAKETIME_NO_CACHE="1",
            FAKETIME_DONT_FAKE_MONOTONIC="1",
        ).start()
        for file in files:
            shutil.copy(new / file, folder)
        return afd

    def serves(afd, certificates):
        served = ssl.get_server_certificate(("127.0.0.1", afd.port))
        return served == (certificates / "cert.pem").read_text()

    whole, half = start_and_replace("cert.pem", "key.pem"), start_and_replace("cert.pem")
    assert serves(whole, old)
    # In place, so that afd never finds the file empty.
    with offset.open("r+") as file:
        file.write("+61m")
    until(lambda: serves(whole, new))
    assert whole.ctl("ca", AF_CA_FILE=str(new / "ca.pem")).stdout == (new / "cert.pem").read_text()
    until(lambda: "the certificate stays as it is" in half.log)
    assert serves(half, old)


def test_settings_that_do_not_fit_stop_the_start(tmp_path):
    ours = make_certificates(tmp_path / "ours", "127.0.0.1")
    certificate = ("--tls-cert", ours / "cert.pem")
    afd = (BUILD / "bin/afd", "--no-reconcile", "--data-dir", tmp_path / "data", "--listen", "127.0.0.1:0")
    for naming, arguments in {
        "--tls-key": certificate,
        "ca.key": (*certificate, "--tls-key", ours / "ca.key"),
        "missing.key": (*certificate, "--tls-key", ours / "missing.key"),
        "--tls-name": (*certificate, "--tls-key", ours / "key.pem", "--tls-name", "il.example"),
        "--tls-ca": ("--tls-ca", ours / "ca.pem"),
        "no host name": ("--tls-name", "a,DNS:b"),
    }.items():
        assert naming in run(*afd, *arguments, code=1)

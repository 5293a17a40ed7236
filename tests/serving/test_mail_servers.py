"""The server recipes of docs/mail.md, in Debian's Postfix, Dovecot, Exim and mbsync.

Each program has its own settings, listens on loopback if at all, and can deliver to its test's folder only.
It runs in namespaces of its own, so that it sees the test's accounts and all its processes end with the test.
"""

import imaplib
import os
import shutil
import smtplib
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import missing, run
from mail_servers import delivered, recipe, serving
from mailbag import message

RECIPIENT = 64001
ACCOUNTS = {"ann": RECIPIENT, "newsclf": 64002, "Debian-exim": 64003}
FORGED = b"X-Spam-Flag: YES\nX-Spam-Status: Yes, forged\n"
SPAM, HAM = b"X-Spam-Status: No, forged\n" + message("spam"), FORGED + message("ham")


class Host:
    """A folder that stands for a mail server's disk. The recipient can't read the model."""

    def __init__(self, folder, spamd_port):
        self.folder, self.spamd_port, self.port = folder, spamd_port, free_port()
        self.maildir = folder / "ann/Maildir"
        folder.chmod(0o755)
        (folder / "ann").mkdir()
        os.chown(folder / "ann", RECIPIENT, RECIPIENT)
        for name, line in (("passwd", "{0}:x:{1}:{1}::/nonexistent:/bin/sh\n"), ("group", "{0}:x:{1}:\n")):
            added = "".join(line.format(*account) for account in ACCOUNTS.items())
            self.write(name, added + Path("/etc", name).read_text())

    def recipe(self, heading, language):
        blocks = recipe(heading, language, self.folder)
        for path in ("/usr/local/bin", "/usr/lib/dovecot/sieve-filter", "/etc/dovecot"):
            blocks = [block.replace(path, str(self.folder)) for block in blocks]
        return blocks

    def write(self, name, text, mode=0o644):
        (self.folder / name).write_text(text.replace("7830", str(self.spamd_port)))
        (self.folder / name).chmod(mode)

    def command(self, line):
        accounts = "mount --bind passwd /etc/passwd; mount --bind group /etc/group"
        return ["unshare", "--mount", "--pid", "--kill-child", "sh", "-ec", f"{accounts}; {line}"]

    @contextmanager
    def running(self, line):
        with subprocess.Popen(self.command(line), cwd=self.folder) as server:
            try:
                self.wait_for(lambda: is_listening(self.port))
                yield
            finally:
                server.kill()

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.log()
            time.sleep(0.05)

    def log(self):
        return "".join(path.read_text() for path in self.folder.glob("*log"))

    def send(self, protocol, *messages):
        with protocol("127.0.0.1", self.port, "client.example", timeout=60) as client:
            for raw in messages:
                client.sendmail("bob@work.example", "ann@home.example", raw.replace(b"\n", b"\r\n"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def verdicts(folder):
    """The start of each delivered message's X-Spam-Status, and whether it is flagged."""
    messages = [raw.partition(b"\n\n")[0] for raw in delivered(folder)]
    assert not any(b"forged" in headers for headers in messages)
    return sorted((raw.partition(b"X-Spam-Status: ")[2][:3], b"X-Spam-Flag: YES" in raw) for raw in messages)


@pytest.fixture
def spamd(mail_model):
    with serving(mail_model) as (port, process):
        yield port, process


@pytest.fixture
def host(program, spamd):
    program("spamc"), program("mount")
    if os.geteuid() != 0:
        missing("needs root, to deliver to another account")
    if subprocess.run([program("unshare"), "--mount", "--pid", "--kill-child", "true"]).returncode:
        missing("needs namespaces, which a container may forbid")
    with tempfile.TemporaryDirectory() as folder:  # No other account can enter pytest's own.
        yield Host(Path(folder), spamd[0])


def need(*paths):
    """The parts of a server that aren't on the PATH, some of which are packages of their own."""
    for path in paths:
        if not Path(path).exists():
            missing(f"needs {path}")


def stop(spamd):
    spamd[1].terminate()
    spamd[1].wait()


POSTFIX = """
compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file_prefixes = {folder}
maillog_file = {folder}/log
myhostname = mx.home.example
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
smtpd_peername_lookup = no
mydestination =
alias_maps =
default_transport = error
relay_transport = error
virtual_mailbox_domains = home.example
virtual_mailbox_base = {folder}
virtual_mailbox_maps = static:ann/Maildir/
virtual_uid_maps = static:{recipient}
virtual_gid_maps = static:{recipient}
"""


def test_postfix(host, spamd, program):
    postfix = program("postfix")
    need("/etc/postfix/postfix-files", "/etc/postfix/dynamicmaps.cf", "/usr/share/postfix/master.cf.dist")
    need("/usr/bin/spamc", "/usr/sbin/sendmail")
    (host.folder / "queue").mkdir()
    (host.folder / "etc").mkdir()
    for name in ("postfix-files", "dynamicmaps.cf"):
        shutil.copy(Path("/etc/postfix", name), host.folder / "etc")
    host.write("etc/main.cf", POSTFIX.format(folder=host.folder, recipient=RECIPIENT))
    usual = Path("/usr/share/postfix/master.cf.dist").read_text().replace("\nsmtp      inet", "\n#")
    ours = host.recipe("Postfix", "postfix")[0].replace("smtp ", f"127.0.0.1:{host.port} ", 1)
    host.write("etc/master.cf", usual + ours)
    host.write("newsclf-postfix", host.recipe("Postfix", "sh")[0], 0o755)
    with host.running(f"mount --bind etc /etc/postfix; {postfix} start-fg"):
        host.send(smtplib.SMTP, SPAM, HAM, FORGED + b"Content-Type: text/html\n\n" + b"<div>\n" * 6000)
        host.wait_for(lambda: len(delivered(host.maildir)) == 3)
        stop(spamd)
        host.send(smtplib.SMTP, HAM)
        host.wait_for(lambda: "status=deferred" in host.log())
    assert verdicts(host.maildir) == [(b"No,", False), (b"No,", False), (b"Yes", True)]


DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = {protocol}
listen = 127.0.0.1
ssl = no
hostname = mx.home.example
postmaster_address = ann@home.example
sendmail_path = /bin/false
mail_location = maildir:~/Maildir
passdb {{
  driver = static
  args = password=secret
}}
userdb {{
  driver = static
  args = uid={recipient} gid={recipient} home={folder}/ann allow_all_users=yes
}}
service {service} {{
  inet_listener {protocol} {{
    port = {port}
  }}
}}
"""


def dovecot_settings(host, protocol, service):
    details = {"protocol": protocol, "service": service, "port": host.port}
    return DOVECOT.format(folder=host.folder, recipient=RECIPIENT, **details)


def test_dovecot(host, spamd, program):
    need("/usr/lib/dovecot/lmtp", "/usr/bin/spamc")
    host.write("dovecot.conf", dovecot_settings(host, "lmtp", "lmtp") + host.recipe("Dovecot", "dovecot")[0])
    host.write("newsclf", host.recipe("Dovecot", "sh")[0], 0o755)
    host.write("newsclf.sieve", host.recipe("Dovecot", "sieve")[0])
    large = SPAM.replace(b"\n\n", b"\nContent-Type: multipart/mixed; boundary=c\n\n--c\n\n")
    large += b"--c\nContent-Type: image/png\n\n" + (b"A" * 76 + b"\n") * 325_000
    compiling = f"{program('sievec')} -c dovecot.conf {host.folder}/newsclf.sieve"
    with host.running(f"{compiling}; {program('dovecot')} -F -c {host.folder}/dovecot.conf"):
        host.send(smtplib.LMTP, SPAM, HAM, large)
        stop(spamd)
        host.send(smtplib.LMTP, HAM)
    assert verdicts(host.maildir / ".Junk") == [(b"Yes", True)] * 2, host.log()
    assert verdicts(host.maildir) == [(b"", False), (b"No,", False)]
    assert max(map(len, delivered(host.maildir / ".Junk"))) > len(large)


def test_mbsync(host, mail_model, program):
    need("/usr/lib/dovecot/imap")
    for folder in (host.maildir, host.maildir / ".Junk"):
        for part in ("cur", "new", "tmp"):
            (folder / part).mkdir(parents=True)
    rescued = message("spam", 7)
    for name, raw in {"new/1": message("spam"), "new/2": message("ham"), "cur/3:2,S": rescued}.items():
        (host.maildir / name).write_bytes(raw)
    (host.maildir / ".Junk/cur/4:2,S").write_bytes(message("spam", 8))
    subprocess.run([program("chown"), "-R", f"{RECIPIENT}:{RECIPIENT}", host.maildir], check=True)
    host.write("dovecot.conf", dovecot_settings(host, "imap", "imap-login"))
    settings = host.recipe("An IMAP account", "mbsync")[0].replace("SSLType IMAPS", "SSLType None")
    host.write(".mbsyncrc", settings.replace("imap.example.com", f"127.0.0.1\nPort {host.port}"))
    host.write(".imap-password", "secret\n")
    (host.folder / "Maildir").mkdir()
    shutil.copy(mail_model, host.folder / "mail.model")
    job = host.recipe("An IMAP account", "sh")[0]
    job = job.replace("mbsync", f"{program('mbsync')} -c {host.folder}/.mbsyncrc")
    with host.running(f"{program('dovecot')} -F -c {host.folder}/dovecot.conf"):
        for _ in range(2):
            subprocess.run(["sh", "-c", job], check=True, timeout=120)
        assert delivered(host.maildir) == sorted([message("ham"), rescued])
        assert bodies(delivered(host.maildir / ".Junk")) == bodies([message("spam", 8), message("spam")])

        with imaplib.IMAP4("127.0.0.1", host.port, timeout=60) as client:  # Its owner rescues the unread one.
            client.login("ann", "secret")
            client.select("Junk")
            client.uid("MOVE", client.uid("SEARCH", "UNSEEN")[1][0], "INBOX")
        for _ in range(2):
            subprocess.run(["sh", "-c", job], check=True, timeout=120)
    assert bodies(delivered(host.maildir / ".Junk")) == bodies([message("spam", 8)])
    assert bodies(delivered(host.maildir)) == bodies([message("ham"), rescued, message("spam")])


def bodies(messages):
    return sorted(raw.partition(b"\n\n")[2] for raw in messages)


def test_dovecot_sees_no_other_keyword_and_no_record(host, mail_model, program):
    def doveadm(line, **details):
        command = host.command(f"{program('doveadm')} -f flow -c dovecot.conf {line}")
        return subprocess.check_output(command, cwd=host.folder, timeout=60, **details).decode()

    need("/usr/lib/dovecot/imap")
    host.write("dovecot.conf", dovecot_settings(host, "imap", "imap-login"))
    with host.running(f"{program('dovecot')} -F -c {host.folder}/dovecot.conf"):
        doveadm("mailbox create -u ann Junk")
        for box, kind, flags in [("Junk", "ham", "$Phishing"), ("INBOX", "spam", r"\Seen Work")]:
            doveadm(f"save -u ann -m {box}", input=message(kind))
            doveadm(f"flags add -u ann '{flags}' mailbox {box}")
        junk = host.maildir / ".Junk"
        run("sort", "-m", mail_model, host.maildir, "--only", "spam", "--to", junk, "--move")
        flags = doveadm("fetch -u ann flags mailbox Junk").replace(r"\Recent", "")
        assert flags.replace("flags=", "").split() == ["$Phishing", r"\Seen"]
        run("sort", "-m", mail_model, junk, "--only", "ham", "--to", host.maildir, "--move")
        assert sorted(doveadm("mailbox list -u ann").replace("mailbox=", "").split()) == ["INBOX", "Junk"]
        assert doveadm("search -u ann all").count("\n") == 2


EXIM = """
{main}
exim_path = {exim}
primary_hostname = mx.home.example
spool_directory = {folder}/spool
log_file_path = {folder}/spool/%slog
keep_environment =
acl_smtp_rcpt = accept
acl_smtp_data = data
begin acl
data:
{acl}
accept
begin routers
everyone:
  driver = accept
  transport = folder
begin transports
folder:
  driver = appendfile
  directory = {folder}/ann/Maildir
  maildir_format
  user = ann
"""


def test_exim(host, spamd, program):
    version = subprocess.run(host.command(f"{program('exim4')} -bV"), cwd=host.folder, capture_output=True)
    if b"Content_Scanning" not in version.stdout:
        missing("needs an Exim with content scanning")
    main, acl = host.recipe("Exim", "exim")
    host.write("exim.conf", EXIM.format(main=main, acl=acl, exim=program("exim4"), folder=host.folder))

    def send(raw):
        """Exim talks SMTP on its standard input, and then delivers what it has queued."""
        dialogue = b"HELO client.example\nMAIL FROM:<bob@work.example>\nRCPT TO:<ann@home.example>\nDATA\n"
        dialogue = (dialogue + raw + b".\nQUIT\n").replace(b"\n", b"\r\n")
        exim = f"{program('exim4')} -C {host.folder}/exim.conf"
        command = host.command(f"{exim} -odq -bs; {exim} -qf")
        subprocess.run(command, input=dialogue, cwd=host.folder, check=True, timeout=60)

    send(SPAM)
    send(HAM)
    stop(spamd)
    send(HAM)
    assert verdicts(host.maildir) == [(b"", False), (b"", False), (b"Yes", True)]

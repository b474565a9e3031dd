"""The files that Linux shows on a Raspberry Pi, in a folder."""

CONFIG = "dtparam=audio=on\n[pi5]\ndtoverlay=nospi10\n"


def put(root, name, content=""):
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def fresh_pi(root):
    put(root, "proc/device-tree/model", "Raspberry Pi 4 Model B Rev 1.4\0")
    put(root, "boot/firmware/config.txt", CONFIG)
    put(root, "sys/fs/cgroup/cgroup.controllers", "cpuset cpu io pids\n")
    put(root, "boot/firmware/overlays/googlevoicehat-soundcard.dtbo")
    put(root, "proc/asound/card0/id", "Headphones\n")
    put(root, "proc/asound/card0/pcm0p/sub0/status", "closed\n")
    return root


def add_card(root, name, usb=False, holder=None):
    """Returns the card's device node."""
    put(root, "proc/asound/card1/id", f"{name}\n")
    status = "state: RUNNING\nowner_pid   : 812\n" if holder else "closed\n"
    put(root, "proc/asound/card1/pcm0c/sub0/status", status)
    put(root, "proc/812/cmdline", (holder or "").replace(" ", "\0"))
    if usb:
        put(root, "proc/asound/card1/usbid", "08bb:2902\n")
    node = put(root, "dev/snd/pcmC1D0c")
    node.chmod(0o666)
    return node


def add_mixer(root, monkeypatch):
    """Stand-ins for amixer and alsactl. Returns the file that lists the switches that are on."""
    on = put(root, "switched-on")
    amixer = f"""#!/bin/sh
        [ "$1 $2" = "-c seeed2micvoicec" ] || exit 1
        [ "$3 $5" != "cset on" ] || echo "$4" >> {on}
        grep -qxF "$4" {on} && echo '  : values=on' || echo '  : values=off'"""
    put(root, "bin/amixer", amixer).chmod(0o755)
    put(root, "bin/alsactl", f'#!/bin/sh\n[ "$1" = store ] && cp {on} {root}/stored').chmod(0o755)
    put(root, "bin/sudo", '#!/bin/sh\nexec "$@"').chmod(0o755)
    monkeypatch.setenv("PATH", str(root / "bin"), prepend=":")
    return on

"""Generated motion files."""

import numpy as np

# Each joint's parent and offset, in a common BVH rig.
RIG = {"Hips": (None, (0, 0, 0)), "Neck": ("Hips", (0, 50, 0)), "Head": ("Neck", (0, 10, 0))}
for side, x in (("Left", 1), ("Right", -1)):
    RIG |= {
        f"{side}Arm": ("Neck", (18 * x, 0, 0)),
        f"{side}ForeArm": (f"{side}Arm", (0, -28, 0)),
        f"{side}Hand": (f"{side}ForeArm", (0, -25, 0)),
        f"{side}UpLeg": ("Hips", (9 * x, 0, 0)),
        f"{side}Leg": (f"{side}UpLeg", (0, -44, 0)),
        f"{side}Foot": (f"{side}Leg", (0, -42, 0)),
    }


def bvh_text(swinging="LeftArm", seed=0, frames=40, rate=30, scale=1.0, z_up=False, rename=str, rig=RIG):
    """A figure that swings one joint."""
    random, order = np.random.default_rng(seed), []

    def block(name):
        order.append(name)
        parent, offset = rig[name]
        channels = "3" if parent else "6 Xposition Yposition Zposition"
        lines = [
            f"{'JOINT' if parent else 'ROOT'} {rename(name)}",
            "{",
            "OFFSET " + " ".join(str(v * scale) for v in offset),
        ]
        lines.append(f"CHANNELS {channels} Zrotation Xrotation Yrotation")
        inner = [line for child, (above, _) in rig.items() if above == name for line in block(child)]
        return [*lines, *(inner or ["End Site", "{", "OFFSET 0 0 0", "}"]), "}"]

    head = ["HIERARCHY", *block("Hips"), "MOTION", f"Frames: {frames}", f"Frame Time: {1 / rate:.8f}"]
    angles = np.zeros((frames, len(order), 3)) + random.normal(0, 3, (len(order), 3))
    angles[:, 0] = (0, 90 * z_up, 0)
    angles[:, order.index(swinging), 1] += random.uniform(50, 70) * np.sin(np.linspace(0, 2 * np.pi, frames))
    place = np.tile((0, 0, 86 * scale) if z_up else (0, 86 * scale, 0), (frames, 1))
    return (
        "\n".join(head + [" ".join(f"{v:.5f}" for v in row) for row in np.c_[place, angles.reshape(frames, -1)]]) + "\n"
    )


def path_text(shape, seed):
    random, phase = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 45)
    x, y = {
        "circle": (np.cos(phase), np.sin(phase)),
        "eight": (np.cos(phase), np.sin(2 * phase)),
        "line": (phase / 3, phase / 9),
    }[shape]
    points = np.c_[x, y] * random.uniform(0.6, 1.4, 2) + random.normal(0, 1, 2) + random.normal(0, 0.04, (45, 2))
    return "frame,x,y\n" + "".join(f"{frame},{x:.4f},{y:.4f}\n" for frame, (x, y) in enumerate(points))


def write_paths(folder, each=8):
    files = []
    for shape in ("circle", "eight", "line"):
        for seed in range(each):
            files.append(folder / f"{shape}{seed}.csv")
            files[-1].write_text(path_text(shape, seed + len(files) * 100))
    return files

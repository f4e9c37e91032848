"""`workflow.train`, with a mishap right after its first checkpoint, and so without a race."""

import os
import resource
import signal
import sys

from dtp.trainer import loop
from workflow import train

MISHAPS = {
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "full disk": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
}
save, mishap = loop.save_checkpoint, MISHAPS[sys.argv.pop(1)]
loop.save_checkpoint = lambda *arguments: (save(*arguments), mishap())
train.main()

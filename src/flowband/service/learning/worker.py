"""The process in which refits and studies run: a line of JSON in, and a line out.

It gives way to the service for the processor. So it never writes, or calls could wait for a lock
that it held. Killing it at any moment loses nothing but its work.
"""

import json
import os
import signal
import sys
import threading
import traceback
from contextlib import closing
from queue import SimpleQueue
from typing import Any


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the service, which ends this.
    if hasattr(os, "nice"):
        os.nice(10)
    replies, sys.stdout = sys.stdout, sys.stderr
    requests: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    while True:
        print(json.dumps(answer(**json.loads(requests.get()))), file=replies, flush=True)


def _listen(requests: SimpleQueue[str]) -> None:
    for line in sys.stdin:
        requests.put(line)
    os._exit(0)  # The service has gone, perhaps in the middle of a fit.


def answer(db: str, task: str, model: str, number: int) -> dict[str, Any]:
    # These take seconds to import, so they wait until this process has given way.
    from flowband.core.errors import FlowbandError
    from flowband.service.learning.findings import findings
    from flowband.service.learning.refitting import refit
    from flowband.service.storage import database_at
    from flowband.service.storage.database import DatabaseError

    try:
        with closing(database_at(db)) as database:
            return {"result": (refit if task == "refit" else findings)(database, model, number)}
    except DatabaseError:
        return {"away": True}
    except FlowbandError as error:
        return {"failure": str(error)}
    except Exception as error:
        traceback.print_exc()
        return {"failure": f"{type(error).__name__}. The service's log has the details."}


if __name__ == "__main__":
    main()

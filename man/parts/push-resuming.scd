A push that was interrupted goes on when it is run again from the same store. No blob that has arrived is sent again. The one that was under way goes on from where the
registry says that it stopped, unless it went in one request. If it must start again, a line says so.

Docker's registry 2.8 drops an upload that is cut within a chunk. So on SIGINT, SIGTERM or SIGHUP a push finishes its chunk, which takes about 3 seconds, and then dies of the signal.
It waits 10 seconds at most, which is too short below 1 Mbit/s, and a second signal ends it at once. Those two cases, SIGKILL and a broken connection make that registry start the blob again.

// The child's side of a session. It knows only what each request says, as on Windows it shares no
// memory with its parent.
#ifndef CONFORMANCE_RUNNER_SERVER_H
#define CONFORMANCE_RUNNER_SERVER_H

// A ChildMain.
int serve_requests(int requests, int answers);

#endif

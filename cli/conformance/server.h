// The child's side of a session. It knows only what each request says, as on Windows it shares no
// memory with its parent.
#ifndef CLI_CONFORMANCE_SERVER_H
#define CLI_CONFORMANCE_SERVER_H

// A ChildMain.
int serve_requests(int requests, int answers);

#endif

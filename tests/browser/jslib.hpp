// The functions of Tickwire.jslib, as Jslib.cs imports them.
#pragma once

#include <cstdint>

extern "C" {
int TickwireSocketOpen(const char *url);
void TickwireSocketSend(int id, const uint8_t *bytes, int length);
int TickwireSocketUnsent(int id);
int TickwireSocketReceive(int id, uint8_t *buffer, int capacity);
int TickwireSocketFailure(int id, char *buffer, int capacity);
void TickwireSocketClose(int id);
void TickwireRandom(uint8_t *buffer, int length);
void TickwireStartTicker(void (*callback)());
void TickwireStopTicker();
}

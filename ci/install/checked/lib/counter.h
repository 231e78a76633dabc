#pragma once

extern _Atomic int count;
int step(void);
void* add(void* unused);

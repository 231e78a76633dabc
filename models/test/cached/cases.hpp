#pragma once

// How the programs of cases.cpp talk to the test that runs them.
namespace ctlpool::test {

void expect(bool holds);
int count_inside();
void set_inside(bool is_inside);
void name_subject(int subject, const void* object);
void record(int subject, int value);
void record_for(const void* object, int value);

} // namespace ctlpool::test

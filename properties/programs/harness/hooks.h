// How a generated program talks to the test that checks it.
#ifdef __cplusplus
extern "C" {
#endif

/// Which program of the build is to run.
int ctlpool_oracle_program(void);
/// Gives the ticket a place in the final state.
void ctlpool_oracle_name(int place, const void* ticket);
void ctlpool_oracle_report(const void* ticket, int value);
void ctlpool_oracle_record(int place, int value);

#ifdef __cplusplus
}
#endif

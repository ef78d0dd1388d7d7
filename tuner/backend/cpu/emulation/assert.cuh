// Like <assert.h>, it is read anew each time, so that NDEBUG takes effect.
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) \
  ((__VA_ARGS__) ? (void)0 : ::tuner_cpu_assertion(#__VA_ARGS__, __FILE__, __LINE__))
#endif

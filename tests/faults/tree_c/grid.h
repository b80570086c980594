struct grid { int n; double *u; };
extern double source[64];

void put_on_device(struct grid *g);
void advance(struct grid *g);
void advance_twice(struct grid *g);
void start_fetch(struct grid *g, int queue);
void finish(void);
double total(const struct grid *g);
void set_source(double value);
void send_source(void);
void tick(void);

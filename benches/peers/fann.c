/* time-fann train|one FOLDER CASES SIZES...: prints the microseconds of a training step, or of one prediction. */
#include <floatfann.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static struct fann *net;
static struct fann_train_data *data;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static void train(void) { fann_train_epoch(net, data); }
static void predict(void) { fann_run(net, data->input[0]); }

/* The same method as timing.rs. */
static double best_time(void (*work)(void)) {
    double best = 1e300, begun = now();
    for (long count = 1; now() - begun < 2e5;) {
        double start = now();
        for (long i = 0; i < count; i++) work();
        double took = now() - start;
        if (took < 5e3) count *= 2;
        else if (took / count < best) best = took / count;
    }
    return best;
}

static void read_rows(const char *folder, const char *name, float **rows, unsigned count, unsigned width) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    for (unsigned row = 0; row < count; row++)
        if (!file || fread(rows[row], sizeof(float), width, file) != width) exit(1);
    fclose(file);
}

int main(int count, char **words) {
    unsigned cases = atoi(words[3]), layers = count - 4, sizes[layers];
    for (unsigned i = 0; i < layers; i++) sizes[i] = atoi(words[4 + i]);
    net = fann_create_standard_array(layers, sizes);
    /* At its default steepness of 0.5, this is the logistic. */
    fann_set_activation_function_hidden(net, FANN_SIGMOID);
    fann_set_activation_function_output(net, FANN_SIGMOID);
    fann_set_train_error_function(net, FANN_ERRORFUNC_LINEAR);
    fann_set_learning_rate(net, 0.01f);
    data = fann_create_train(cases, sizes[0], sizes[layers - 1]);
    read_rows(words[2], "inputs", data->input, cases, sizes[0]);
    read_rows(words[2], "targets", data->output, cases, sizes[layers - 1]);

    /* Batch mode has no momentum. For one case, incremental mode does the same job, so it may compete. */
    fann_set_training_algorithm(net, FANN_TRAIN_BATCH);
    double best = best_time(strcmp(words[1], "one") ? train : predict);
    if (cases == 1 && !strcmp(words[1], "train")) {
        fann_set_training_algorithm(net, FANN_TRAIN_INCREMENTAL);
        fann_set_learning_momentum(net, 0.9f);
        double incremental = best_time(train);
        if (incremental < best) best = incremental;
    }
    printf("%f\n", best);
}

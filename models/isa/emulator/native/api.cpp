// The C interface that model.py calls. A function that can fail returns a message, or else null.
#include "inputs.h"

using namespace rvz;

RVZ_EXPORT Model* rvz_model_new() { return new Model(); }

// The instruction set of the images that are loaded from now on.
RVZ_EXPORT void rvz_model_use(Model* model, const u8* table) {
  model->decoder() = Decoder(Reader(table));
}

RVZ_EXPORT void rvz_model_free(Model* model) { delete model; }

RVZ_EXPORT const char* rvz_model_load(Model* model, const u8* image) {
  return guarded([&] { model->load(Image(Reader(image))); });
}

RVZ_EXPORT const char* rvz_model_configure(Model* model, const u8* contract) {
  return guarded([&] { model->configure(Contract(Reader(contract))); });
}

RVZ_EXPORT void rvz_model_limit(Model* model, u64 max_steps) { model->limit(max_steps); }

RVZ_EXPORT void rvz_model_swap_contract(Model* model, u32 slot) { model->swap_contract(slot); }

// With `exposed`, which has the size of `inputs`, the runs are tainted.
RVZ_EXPORT const char* rvz_model_run(Model* model, const u8* inputs, u32 count,
                                     ModelResult* results, u8* exposed) {
  return guarded([&] {
    size_t size = model->image().input_size;
    for (u32 i = 0; i < count; ++i) {
      results[i] = model->run(inputs + i * size, exposed);
      if (exposed) std::copy_n(model->exposed().data(), size, exposed + i * size);
    }
  });
}

RVZ_EXPORT const char* rvz_model_inspect(Model* model, const u8* input, u32 record,
                                         ModelResult* result, List* events, List* changes,
                                         List* exposed) {
  static thread_local std::vector<Memory::Word> words;
  return guarded([&] {
    *result = model->run(input, record, record);
    words = model->memory().changes();
    *events = List::of(model->events());
    *changes = List::of(words);
    *exposed = record ? List::of(model->exposed()) : List{};
  });
}

// Those of the last run that was recorded.
RVZ_EXPORT void rvz_model_guesses(Model* model, List* guesses) {
  *guesses = List::of(model->guesses());
}

RVZ_EXPORT const char* rvz_model_follow(Model* model, const u8* input, const u8* script, u32 last,
                                        u32 whole, ModelResult* result, List* events) {
  return guarded([&] {
    *result = model->follow(input, Reader(script).list<Directive>(), last, whole);
    *events = List::of(model->events());
  });
}

// `found` has each branch's address and its runs. They last until the next call, which with no
// input only frees them.
RVZ_EXPORT const char* rvz_model_branches(Model* model, const u8* input, ModelResult* result,
                                          List* found) {
  struct Branch {
    u64 pc;
    List runs;
  };
  static thread_local Model::Branches branches;
  static thread_local std::vector<Branch> listed;
  return guarded([&] {
    branches.clear();
    listed.clear();
    if (!input) return;
    *result = model->run_for_branches(input, branches);
    for (const auto& [pc, runs] : branches) listed.push_back({pc, List::of(runs)});
    *found = List::of(listed);
  });
}

RVZ_EXPORT const char* rvz_model_siblings(Model* model, u8* inputs, const u8* free, u64 seed,
                                          u32* count, ModelResult* results) {
  return guarded([&] {
    Random random{seed};
    *count = add_siblings(*model, inputs, results, *count, free, random);
  });
}

RVZ_EXPORT void rvz_randomise(u8* input, const u8* free, u32 size, u64 seed, u32 xlen) {
  Random random{scramble(seed)};
  randomise(input, free, size, xlen, random);
}

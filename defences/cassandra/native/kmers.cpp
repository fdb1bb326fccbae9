// Compresses one branch's run-length trace: Algorithm 1 of the Cassandra paper, in linear time.
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "image.h"

namespace rvz {
namespace {

constexpr u32 kMaxRepetitions = 255;

// A longer sequence has its k-mers counted in some windows, and replaced everywhere.
constexpr size_t kWindows = 8, kWindow = 1024;

using Pattern = std::vector<Run>;

// A letter of the sequence, which stands for a pattern, and how often it repeats.
struct Item {
  u32 letter, count;
  bool operator==(const Item&) const = default;
};

class Sequence {
 public:
  std::vector<Pattern> letters;
  std::vector<Item> items;

  explicit Sequence(std::span<const Run> runs) {
    std::unordered_map<u64, u32> known;
    auto letter = [&](u32 target, u32 count) {
      auto [entry, is_new] = known.try_emplace(u64{target} << 32 | count, letters.size());
      if (is_new) letters.push_back({{target, count}});
      return entry->second;
    };
    items.reserve(runs.size());
    for (const auto& [target, count] : runs) {
      const u32 whole = count / kMaxRepetitions, rest = count % kMaxRepetitions;
      if (whole) items.push_back({letter(target, kMaxRepetitions), whole});
      if (rest) items.push_back({letter(target, rest), 1});
    }
  }

  // Of those that occur twice without overlap and stand for at most `most` pattern elements, the
  // k-mer that covers the most. The shortest and then the earliest wins a tie.
  std::vector<Item> most_frequent(u32 most) const {
    struct Count {
      size_t first, end, times;
    };
    const bool whole = items.size() <= kWindows * kWindow;
    const size_t window = whole ? items.size() : kWindow;
    size_t best_first = 0, best_k = 0, best_coverage = 0;
    for (size_t k = 2; k <= most && 2 * k <= items.size(); ++k) {
      std::unordered_map<u64, Count> counts;
      for (size_t w = 0; w < (whole ? 1 : kWindows); ++w) {
        const size_t start = (items.size() - window) * w / (kWindows - 1);
        for (size_t at = start; at + k <= start + window; ++at) {
          u64 hash = 0, size = 0;
          for (const Item& item : std::span(&items[at], k)) {
            hash = mix(hash, u64{item.letter} << 32 | item.count);
            size += letters[item.letter].size() * item.count;
          }
          if (size > most) continue;
          Count& count = counts.try_emplace(hash, Count{at, 0, 0}).first->second;
          if (at >= count.end) count.end = at + k, ++count.times;
        }
      }
      for (const auto& [hash, count] : counts) {
        const size_t coverage = count.times > 1 ? k * count.times : 0;
        if (coverage > best_coverage ||
            (coverage == best_coverage && k == best_k && count.first < best_first)) {
          best_first = count.first, best_k = k, best_coverage = coverage;
        }
      }
    }
    return {items.begin() + best_first, items.begin() + best_first + best_k};
  }

  // The trace starts over at its end, so all of it is a k-mer that repeats.
  bool is_smaller_whole(u32 most) const {
    if (items.size() > most) return false;
    std::unordered_set<u32> distinct;
    u64 whole = 0, apart = items.size();
    for (const auto& [letter, count] : items) {
      whole += letters[letter].size() * count;
      if (distinct.insert(letter).second) apart += letters[letter].size();
    }
    return whole <= most && whole + 1 < apart;
  }

  void replace_and_merge(const std::vector<Item>& kmer) {
    Pattern pattern;
    for (const auto& [letter, count] : kmer) {
      for (u32 i = 0; i < count; ++i) {
        pattern.insert(pattern.end(), letters[letter].begin(), letters[letter].end());
      }
    }
    const u32 letter = letters.size();
    letters.push_back(std::move(pattern));

    size_t kept = 0;
    for (size_t at = 0; at < items.size();) {
      const bool matches = at + kmer.size() <= items.size() &&
                           std::equal(kmer.begin(), kmer.end(), items.begin() + at);
      const Item item = matches ? Item{letter, 1} : items[at];
      at += matches ? kmer.size() : 1;
      if (kept && items[kept - 1].letter == item.letter) {
        items[kept - 1].count += item.count;
      } else {
        items[kept++] = item;
      }
    }
    items.resize(kept);
  }
};

}  // namespace

// The shortest trace that gives `runs` when it is repeated a whole number of times: its first
// `size` runs, and then its last one if that has the target of its first. That is the result.
RVZ_EXPORT u32 rvz_period(const Run* runs, u32 count) {
  const bool wraps = runs[0].target == runs[count - 1].target;
  const u32 size = count - wraps;
  auto at = [&](u32 i) {
    return u64{runs[i].target} << 32 | (runs[i].count + (wraps && i == 0 ? runs[size].count : 0));
  };
  std::vector<u32> border(size + 1, 0);  // as in the search of Knuth, Morris and Pratt
  for (u32 i = 1, length = 0; i < size; border[++i] = length) {
    while (length && at(i) != at(length)) length = border[length];
    length += at(i) == at(length);
  }
  const u32 period = size - border[size];
  return period && size % period == 0 ? period : size;
}

// `patterns` are runs, with one of count 0 after each pattern. `trace` is valid until the next
// call.
RVZ_EXPORT const char* rvz_compress(const Run* runs, u32 count, u32 most, u32* rounds,
                                    List* patterns, List* trace) {
  static thread_local std::vector<Run> used;
  static thread_local std::vector<Item> items;
  return guarded([&] {
    items = {};
    Sequence sequence({runs, count});
    u32 round = 0;
    for (std::vector<Item> kmer; round < *rounds; ++round) {
      if ((kmer = sequence.most_frequent(most)).empty()) break;
      sequence.replace_and_merge(kmer);
    }
    if (sequence.is_smaller_whole(most)) sequence.replace_and_merge(std::vector(sequence.items));
    *rounds = round;

    used.clear();
    std::unordered_map<u32, u32> numbers;
    for (Item& item : sequence.items) {
      auto [entry, is_new] = numbers.try_emplace(item.letter, numbers.size());
      if (is_new) {
        for (const Run& run : sequence.letters[item.letter]) used.push_back(run);
        used.push_back({0, 0});
      }
      item.letter = entry->second;
    }
    items = std::move(sequence.items);
    *patterns = List::of(used);
    *trace = List::of(items);
  });
}

}  // namespace rvz

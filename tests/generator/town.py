"""A library that was not written for Ferrule, with a little of all that headers have."""

ELSEWHERE = "#pragma once\nnamespace town { struct Deed { int year; }; }\n"

HEADER = r"""
#pragma once
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "elsewhere.h"

namespace town {
inline namespace v2 {

/// What a roof is made of.
enum class Roof {
  thatch,  ///< Straw.
  slate = 5,
  tile = 5,
};
enum Access : std::uint64_t { kRead = 1 << 0, kWrite = 1 << 1, kOwn = 1ULL << 63 };
enum class Id : int {};
enum { kFloors = 3 };
constexpr double kGravity = 9.5;
constexpr char kMotto[] = "ever upward";
extern int visitors;

struct Point { double x, y; };
typedef struct { Point low, high; } Plot;
union Bits { int i; float f; };

struct Planner {
  struct Options {
    Options() {}
    /// How many "storeys" there are.
    int floors = 2;
    Roof roof = Roof::slate;
    void* context = nullptr;
    bool valid() const { return floors > 0; }
  };
  static int height(const Options& options = Options()) { return 3 * options.floors; }
};

struct Error : std::runtime_error { using runtime_error::runtime_error; };
struct Collapse : Error { Collapse() : Error("it fell") {} };

/**
 * @brief Anything with walls.
 *
 * It has an area.
 */
class Building {
 public:
  virtual ~Building() = default;
  virtual double area() const = 0;
  virtual std::string sign(const std::string& owner) const { return owner + "'s"; }
  virtual const std::string& street() const { return street_; }
  Roof roof = Roof::thatch;
  const int built = 1900;
  unsigned listed : 1;

 protected:
  Building() : listed(0) {}

 private:
  std::string street_ = "High Street";
};

struct Named { std::string name; };

class House : public Building, public Named {
 public:
  explicit House(double side = 2) : side_(side) {}
  double area() const override { return side_ * side_; }
  House* clone() const { return new House(*this); }
  static constexpr int kDoors = 1;

 private:
  double side_;
};

struct Sensor {
  virtual ~Sensor() {}
  virtual void read(float* into, int count) = 0;
};

struct Visitor {
  virtual ~Visitor() {}
  virtual bool operator()(const Building& building) = 0;
};

class Street {
 public:
  void add(std::shared_ptr<Building> building) { buildings_.push_back(building); }
  void adopt(Building* building) { buildings_.emplace_back(building); }
  std::size_t size() const { return buildings_.size(); }
  const Building& operator[](std::size_t number) const { return *buildings_[number]; }
  double total() const;
  int visit(Visitor& visitor) const;
  void demolish() &&;
  void survey() const;

 private:
  std::vector<std::shared_ptr<Building>> buildings_;
};

class Money {
 public:
  Money(std::int64_t cents = 0) : cents_(cents) {}
  Money(const Money&) = default;
  Money& operator+=(const Money& other) { cents_ += other.cents_; return *this; }
  Money operator-() const { return -cents_; }
  friend Money operator+(const Money& a, const Money& b) { return a.cents_ + b.cents_; }
  friend Money operator*(int times, const Money& a) { return times * a.cents_; }
  friend bool operator==(const Money& a, const Money& b) { return a.cents_ == b.cents_; }
  friend bool operator!=(const Money& a, const Money& b) { return !(a == b); }
  friend std::ostream& operator<<(std::ostream& out, const Money& a) {
    return out << a.cents_ << "c";
  }
  int get_total() const { return 1; }
  int getTotal() const { return 2; }

 private:
  std::int64_t cents_;
};

class Label {
 public:
  Label(const char* text) : text_(text) {}
  Label() : text_("") {}

 private:
  const char* text_;
};
Label label_of(const Building& building);

struct Vault {
  std::vector<std::unique_ptr<Money>> coins;
  void lock() {}
};
const Vault& treasury();

/// Greets somebody.
/// \param who Who is greeted.
/// \param[in] times How often.
/// \return The greeting, as in "hi\n" */ \
    and no more.
std::string greet(const std::string& who = "all", unsigned times = 1, Roof roof = Roof::slate);
std::string kind_of(float value);
std::string kind_of(double value);
std::string kind_of(const std::string& value);
std::string kind_of(Point value);
float tilt(float by = 0.1f, std::size_t most = -1, std::optional<int> step = std::nullopt);
double limit(double low = 0, double high = std::numeric_limits<double>::infinity());
int rooms(int floors, int* left_over = nullptr);
const char* nickname(bool has);
std::unique_ptr<Building> erect(Plot plot, Access access = Access(kRead | kWrite));
std::map<std::string, std::vector<int>> census(const std::function<int(int)>& count);
void inspect(bool is_sound);
float mean(const float* values, std::size_t count);
void write(const char* bytes, std::size_t size);
void split(const std::string& text, std::vector<std::string>* words);
void grow(int& size);
Building* find(int number);
int age(const Deed& deed);
int log(const char* format, ...);
[[deprecated]] void pave();
void forbidden(int) = delete;
int never_defined();
inline int relies_on_it() { return never_defined(); }
template <typename T> T twice(T value) { return 2 * value; }
template <typename T> struct Box { T value; };

namespace town_detail { inline int secret() { return 0; } }
namespace post { inline int stamps(int self, int) { return self; } }

}  // namespace v2
}  // namespace town

namespace other { inline int stranger() { return 0; } }
"""

SOURCE = r"""
#include "town.h"

namespace town {
inline namespace v2 {
double Street::total() const {
  double sum = 0;
  for (const auto& each : buildings_) sum += each->area();
  return sum;
}
int Street::visit(Visitor& visitor) const {
  int liked = 0;
  for (const auto& each : buildings_) liked += visitor(*each);
  return liked;
}
const Vault& treasury() { static Vault vault; return vault; }
std::string greet(const std::string& who, unsigned times, Roof roof) {
  return who + std::to_string(times) + std::to_string(int(roof));
}
std::string kind_of(float) { return "float"; }
std::string kind_of(double) { return "double"; }
std::string kind_of(const std::string&) { return "string"; }
std::string kind_of(Point) { return "point"; }
float tilt(float by, std::size_t most, std::optional<int> step) {
  return by == 0.1f && most == SIZE_MAX && !step;
}
double limit(double, double high) { return high; }
int rooms(int floors, int*) { return 4 * floors; }
const char* nickname(bool has) { return has ? "Old Town" : nullptr; }
std::unique_ptr<Building> erect(Plot plot, Access access) {
  return std::make_unique<House>((plot.high.x - plot.low.x) * double(access));
}
std::map<std::string, std::vector<int>> census(const std::function<int(int)>& count) {
  return {{"north", {count(1), count(2)}}};
}
void inspect(bool is_sound) { if (!is_sound) throw Collapse(); }
}
}
"""

// LIBSVM as a library. On Debian it needs the packages libsvm-dev and nlohmann-json3-dev.
//
//   c++ -std=c++17 -o adapter examples/libsvm_adapter.cpp -lsvm
//   refsvm conform -- ./adapter

#include <iostream>
#include <string>
#include <vector>

#include <libsvm/svm.h>
#include <nlohmann/json.hpp>

using nlohmann::json;

// LIBSVM counts columns from 1, and ends a row with the index -1.
static std::vector<svm_node> nodes_of(const json &row) {
    std::vector<svm_node> nodes;
    for (double value : row) nodes.push_back({static_cast<int>(nodes.size()) + 1, value});
    nodes.push_back({-1, 0});
    return nodes;
}

static svm_parameter parameters_of(const json &request) {
    const json &kernel = request["kernel"];
    svm_parameter parameters{};
    parameters.svm_type = request["task"] == "regression" ? EPSILON_SVR : C_SVC;
    parameters.kernel_type = kernel["type"] == "rbf" ? RBF : kernel["type"] == "poly" ? POLY : LINEAR;
    parameters.degree = kernel.value("degree", 0);
    parameters.gamma = kernel.value("gamma", 0.0);
    parameters.coef0 = kernel.value("coef0", 0.0);
    parameters.C = request["C"];
    parameters.p = request.value("epsilon", 0.0);
    // The defaults of svm-train.
    parameters.cache_size = 100;
    parameters.eps = 1e-3;
    parameters.shrinking = 1;
    return parameters;
}

static json train(const json &request) {
    std::vector<double> y = request["y"];
    std::vector<std::vector<svm_node>> X;
    for (const json &row : request["X"]) X.push_back(nodes_of(row));
    std::vector<svm_node *> rows;
    for (auto &row : X) rows.push_back(row.data());

    svm_problem problem{static_cast<int>(y.size()), y.data(), rows.data()};
    svm_parameter parameters = parameters_of(request);
    svm_model *model = svm_train(&problem, &parameters);

    // With labels -1 and 1, LIBSVM makes 1 the positive class whichever comes first.
    std::vector<double> coef(y.size()), decision;
    for (int k = 0; k < model->l; k++) coef[model->sv_indices[k] - 1] = model->sv_coef[0][k];
    for (const json &point : request["probe"])
        svm_predict_values(model, nodes_of(point).data(), &decision.emplace_back());
    json reply = {{"id", request["id"]}, {"status", "converged"}, {"coef", coef},
                  {"b", -model->rho[0]}, {"decision", decision}};
    svm_free_and_destroy_model(&model);
    return reply;
}

int main() {
    // LIBSVM's progress marks do not end their line, and would run into the reply.
    svm_set_print_string_function([](const char *) {});
    json greeting = {{"protocol", 1},
                     {"kernels", json::array({"linear", "poly", "rbf"})},
                     {"tasks", json::array({"classification", "regression"})}};
    std::cout << greeting << std::endl;
    for (std::string line; std::getline(std::cin, line);)
        std::cout << train(json::parse(line)) << std::endl;
}

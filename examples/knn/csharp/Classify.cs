// Classifies the digits in a folder of .npy files, and prints the accuracy.
using System.Globalization;
using Ferrule;
using Knn;

using NDArray<float> points = NDArray.Load<float>(Path.Join(args[0], "points.npy"));
using NDArray<long> labels = NDArray.Load<long>(Path.Join(args[0], "labels.npy"));
using NDArray<float> queries = NDArray.Load<float>(Path.Join(args[0], "queries.npy"));
using NDArray<long> expected = NDArray.Load<long>(Path.Join(args[0], "expected.npy"));
using NDArray<long> found = KnnModule.Classify(points, labels, queries, k: 3);

double accuracy = found.Zip(expected).Average(pair => pair.First == pair.Second ? 1 : 0);
Console.WriteLine(accuracy.ToString("F6", CultureInfo.InvariantCulture));
